"""Sensors: what a real instrument makes of the scene."""

from pathlib import Path

SHADERS = Path(__file__).parent / "shaders"
