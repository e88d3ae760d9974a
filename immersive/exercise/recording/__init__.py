"""Recordings in MCAP. docs/debrief.md describes the format."""
