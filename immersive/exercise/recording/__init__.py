"""Recordings in MCAP. docs/formats/data.md describes the format."""
