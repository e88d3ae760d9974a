"""Digging by remote control: from the hand, over the link, to the arm and the soil."""

from immersive.app.digging.digger import Digger
from immersive.app.digging.record import DigSummary
from immersive.simulation.dig_script import Script, scoop_and_deliver

__all__ = ["DigSummary", "Digger", "Script", "scoop_and_deliver"]
