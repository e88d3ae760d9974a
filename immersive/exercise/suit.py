"""What a suit uses up. These are estimates for practice, and no basis for a real walk."""

import math

from msgspec.structs import replace

from immersive.geometry.triples import normalised
from immersive.geometry.vectors import Vec3
from immersive.scene.crew import Gauges, Person
from immersive.scene.exercise_spec import Role
from immersive.scene.plan_spec import Vehicle

OXYGEN_J_KG = 14.1e6  # 20.1 kJ for each litre that is breathed.
STANDING_W, WALKING_J_M, MUSCLE_EFFICIENCY = 170.0, 190.0, 0.25
LOW_SHARE = 0.2


def apart_m(first_m: Vec3, second: Vec3) -> float:
    """Return how far a point is over the ground from a place, which may be a direction."""
    return math.dist(normalised(first_m), normalised(second)) * math.hypot(*first_m)


def used(
    gauges: Gauges, role: Role, was: Person, now: Person, dt_s: float, gravity_m_s2: float
) -> Gauges:
    """A teleport costs what the walk would have. Being moved by the instructor costs nothing."""
    before_m, after_m = was.body.origin_m, now.body.origin_m
    gone_m = apart_m(after_m, before_m) * (was.moves == now.moves and was.sits == now.sits)
    walked_m = gone_m * (now.stance == "stands")
    climbed_m = max(math.hypot(*after_m) - math.hypot(*before_m), 0.0) * (walked_m > 0)
    work_j = WALKING_J_M * walked_m + role.mass_kg * gravity_m_s2 * climbed_m / MUSCLE_EFFICIENCY
    load_w = role.load_w + role.lamps_w * now.lamps
    return replace(
        gauges,
        oxygen_kg=max(gauges.oxygen_kg - (STANDING_W * dt_s + work_j) / OXYGEN_J_KG, 0.0),
        battery_wh=max(gauges.battery_wh - load_w * dt_s / 3600, 0.0),
        present_s=gauges.present_s + dt_s,
        dark_s=gauges.dark_s + dt_s * (not gauges.lit),
        silent_s=gauges.silent_s + dt_s * (not gauges.contact),
        walked_m=gauges.walked_m + walked_m,
        ridden_m=gauges.ridden_m + gone_m * now.sits,
    )


def walk_back_s(
    gauges: Gauges, role: Role, at_m: Vec3, pace: Vehicle, gravity_m_s2: float
) -> float:
    """Return how long one could stand here, and still walk home with the lamps on."""
    way_m = pace.detour * apart_m(at_m, gauges.home)
    walk_s, climb_m = way_m / pace.walk_m_s, max(math.hypot(*gauges.home) - math.hypot(*at_m), 0.0)
    work_j = WALKING_J_M * way_m + role.mass_kg * gravity_m_s2 * climb_m / MUSCLE_EFFICIENCY
    breath_s = (gauges.oxygen_kg * OXYGEN_J_KG - work_j) / STANDING_W
    return min(breath_s, 3600 * gauges.battery_wh / (role.load_w + role.lamps_w)) - walk_s


def alarms_of(gauges: Gauges, role: Role, least_walk_back_s: float) -> tuple[str, ...]:
    """Return the worst first."""
    suited = role.side == "surface"
    alarms = {
        "Oxygen gone": suited and gauges.oxygen_kg <= 0,
        "Battery gone": suited and gauges.battery_wh <= 0,
        "Turn back": suited and gauges.walk_back_s < least_walk_back_s,
        "Oxygen low": suited and 0 < gauges.oxygen_kg < LOW_SHARE * role.oxygen_kg,
        "Battery low": suited and 0 < gauges.battery_wh < LOW_SHARE * role.battery_wh,
        "No signal": not gauges.contact,
    }
    return tuple(text for text, on in alarms.items() if on)
