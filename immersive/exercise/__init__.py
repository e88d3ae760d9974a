"""Crew, objectives, recording and debrief."""
