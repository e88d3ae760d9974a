"""What a dig came to, in words."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from immersive.app.digging import DigSummary


def result_of(summary: "DigSummary") -> str:
    delivered = f"{1e3 * summary.delivered_kg:,.0f} g delivered in {clock(summary.seconds)}"
    if summary.goal_s is not None:
        goal = f"Goal of {1e3 * summary.goal_kg:,.0f} g reached in {clock(summary.goal_s)}. "
    else:
        goal = f"Goal of {1e3 * summary.goal_kg:,.0f} g not reached. " if summary.goal_kg else ""
    return f"{goal}{delivered}, with a peak force of {summary.peak_force_n:.0f} N."


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
