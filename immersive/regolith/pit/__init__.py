"""Digging anywhere in a height field, with particles only round the tool."""

from immersive.regolith.pit.pit import Pit

__all__ = ["Pit"]
