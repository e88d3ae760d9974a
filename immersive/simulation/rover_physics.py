"""One rigid body on sprung wheels, on soil that sinks (Bekker) and shears (Janosi and Hanamoto).

All is in a patch's flat frame. docs/models.md has the equations.
"""

import math

from immersive.geometry.vectors import Array, Vec3
from immersive.terrain.algebra import cross, dot
from immersive.terrain.compiled import helper, kernel

LONGEST_STEP_S = 0.002
# The Lunar Sourcebook's values for the design of wheels, in its table 9.14. The exponent n is 1.
KC_N_M2, KPHI_N_M3, COHESION_PA, SHEAR_MODULUS_M = 1400.0, 820_000.0, 170.0, 0.0178
FRICTION = math.tan(math.radians(35.0))
# The columns of `wheels`, which are a Wheel's fields, and the rows of `body`.
LIFT, LIFT_RATE, SPIN, SPIN_RATE, STEER, SHEAR, SIDE_SHEAR, SINKAGE, SLIP, LOAD = range(10)
RIGHT, FORWARD, UP, CENTRE, VELOCITY, TURNING = range(6)
_WHEELS_SHARE = 0.1  # Of the mass.
_SAG_M, _TRAVEL_M, _DAMPING, _STOP_STIFFER = 0.1, 0.14, 0.6, 30.0
_ROCK_FRICTION, _HULL_FRICTION = 0.8, 0.5
# Of a wheel on rock, of the hull on anything, and the damping of soil, all for each kilogram.
_TYRE_N_M, _HULL_N_M, _HULL_N_S_M, _SOIL_N_S_M = 100.0, 60.0, 3.0, 0.7
_MOST_STEER_RAD, _STEER_RAD_S = 0.95, 1.2
_MOST_PULL = 1.3  # Of a wheel's share of the weight.


@helper
def _row(table: Array, n: int) -> Vec3:
    return table[n, 0], table[n, 1], table[n, 2]


@helper
def _add(a: Vec3, b: Vec3, times: float) -> Vec3:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@helper
def _unit(a: Vec3) -> Vec3:
    return _add((0.0, 0.0, 0.0), a, 1 / math.sqrt(dot(a, a) + 1e-30))


@helper
def _turned(body: Array, own: Vec3) -> Vec3:
    along = _add(_add((0.0, 0.0, 0.0), _row(body, RIGHT), own[0]), _row(body, FORWARD), own[1])
    return _add(along, _row(body, UP), own[2])


@helper
def _height_m(heights_m: Array, spacing_m: float, x_m: float, y_m: float) -> float:
    half, last = len(heights_m) // 2, len(heights_m) - 1.001
    u, v = min(max(x_m / spacing_m + half, 0.0), last), min(max(y_m / spacing_m + half, 0.0), last)
    i, j = int(u), int(v)
    low_m = heights_m[j, i] + (u - i) * (heights_m[j, i + 1] - heights_m[j, i])
    high_m = heights_m[j + 1, i] + (u - i) * (heights_m[j + 1, i + 1] - heights_m[j + 1, i])
    return low_m + (v - j) * (high_m - low_m)


@helper
def _plane(heights_m: Array, spacing_m: float, at_m: Vec3, reach_m: float) -> tuple[Vec3, float]:
    """Return the ground's normal near a point, and how far the point is above it."""
    x_m, y_m, z_m = at_m
    across_m = _height_m(heights_m, spacing_m, x_m - reach_m, y_m)
    across_m -= _height_m(heights_m, spacing_m, x_m + reach_m, y_m)
    ahead_m = _height_m(heights_m, spacing_m, x_m, y_m - reach_m)
    ahead_m -= _height_m(heights_m, spacing_m, x_m, y_m + reach_m)
    normal = _unit((across_m, ahead_m, 2 * reach_m))
    return normal, (z_m - _height_m(heights_m, spacing_m, x_m, y_m)) * normal[2]


@helper
def _on_rock(
    rocks_m: Array, spacing_m: float, hub_m: Vec3, axle: Vec3, radius_m: float, width_m: float
) -> tuple[Vec3, float]:
    """Return the normal and the depth of the deepest of the rocks' columns in a wheel."""
    half, reach = len(rocks_m) // 2, int(radius_m / spacing_m) + 1
    column, row = round(hub_m[0] / spacing_m) + half, round(hub_m[1] / spacing_m) + half
    normal, deepest_m = (0.0, 0.0, 1.0), 0.0
    for j in range(max(row - reach, 0), min(row + reach + 1, len(rocks_m))):
        for i in range(max(column - reach, 0), min(column + reach + 1, len(rocks_m))):
            if rocks_m[j, i] > hub_m[2] - radius_m:
                top_m = (i - half) * spacing_m, (j - half) * spacing_m, min(rocks_m[j, i], hub_m[2])
                inward_m = _add(hub_m, top_m, -1.0)
                aside_m = dot(inward_m, axle)
                inward_m = _add(inward_m, axle, -aside_m)
                tread_m = radius_m - math.sqrt(dot(inward_m, inward_m))
                wall_m = width_m / 2 - abs(aside_m)
                if min(tread_m, wall_m) > deepest_m:
                    deepest_m = min(tread_m, wall_m)
                    sideways = _add((0.0, 0.0, 0.0), axle, aside_m)
                    normal = _unit(inward_m if tread_m < wall_m else sideways)
    return normal, deepest_m


@helper
def _wheel_n(
    heights_m: Array,
    settings: Array,
    wheel: Array,
    hub_m: Vec3,
    velocity_m_s: Vec3,
    axle: Vec3,
) -> tuple[Vec3, Vec3, float]:
    """Return the ground's force on a wheel, its moment about the hub, and its pull on the tread."""
    spacing_m, mass_kg, radius_m, width_m = settings[0], settings[2], settings[3], settings[4]
    step_s = settings[11]
    soil, above_m = _plane(heights_m[0], spacing_m, hub_m, 0.4 * radius_m)
    sinkage_m = max(radius_m * math.sqrt(max(1 - dot(soil, axle) ** 2, 0.1)) - above_m, 0.0)
    stiffness, sunk_m = KC_N_M2 + KPHI_N_M3 * width_m, min(sinkage_m, 0.25 * radius_m)
    length_m = math.sqrt(2 * radius_m * sunk_m)
    soil_n = 2 / 3 * stiffness * length_m * sinkage_m
    damping = _SOIL_N_S_M * mass_kg * min(sinkage_m / 0.003, 1.0)
    soil_n = max(soil_n - damping * dot(velocity_m_s, soil), 0.0)
    rock, depth_m = _on_rock(heights_m[1], spacing_m, hub_m, axle, radius_m, width_m)
    rock_n = (_TYRE_N_M * depth_m - _SOIL_N_S_M * dot(velocity_m_s, rock) * (depth_m > 0)) * mass_kg
    rock_n = max(rock_n, 0.0)

    # The tread shears what it stands on, and rolls the sheared soil out behind.
    normal = rock if rock_n > soil_n and abs(dot(rock, axle)) < 0.9 else soil
    ahead, tread_m_s = _unit(cross(normal, axle)), wheel[SPIN_RATE] * radius_m
    rolling_m_s, skid_m_s = dot(velocity_m_s, ahead), -dot(velocity_m_s, cross(ahead, normal))
    kept = 1 / (1 + step_s * abs(tread_m_s) / max(length_m / 2, 0.02)) * (soil_n + rock_n > 0)
    shear_m = (wheel[SHEAR] + step_s * (tread_m_s - rolling_m_s)) * kept
    side_m = (wheel[SIDE_SHEAR] + step_s * skid_m_s) * kept
    kept = min(4 * SHEAR_MODULUS_M / (math.hypot(shear_m, side_m) + 1e-12), 1.0)
    wheel[SHEAR], wheel[SIDE_SHEAR] = kept * shear_m, kept * side_m
    # A tenth of a second's slip is added, which damps the spring that sheared soil is.
    shear_m, side_m = (
        wheel[SHEAR] + 0.1 * (tread_m_s - rolling_m_s) * (abs(tread_m_s) < 0.05),
        wheel[SIDE_SHEAR] + 0.1 * skid_m_s,
    )
    whole_m = math.hypot(shear_m, side_m) + 1e-12
    used = (1 - math.exp(-whole_m / SHEAR_MODULUS_M)) / whole_m
    force_n, moment, pull_n = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0
    soil_grip_n = COHESION_PA * width_m * length_m + FRICTION * soil_n
    for normal, load_n, grip_n in (
        (soil, soil_n, soil_grip_n),
        (rock, rock_n, _ROCK_FRICTION * rock_n),
    ):
        ahead = _unit(cross(normal, axle))
        grip_n *= used * (abs(dot(normal, axle)) < 0.9)
        own_n = _add(
            _add((0.0, 0.0, 0.0), ahead, grip_n * shear_m), cross(ahead, normal), grip_n * side_m
        )
        force_n, pull_n = _add(_add(force_n, own_n, 1.0), normal, load_n), pull_n + grip_n * shear_m
        moment = _add(moment, cross(normal, own_n), -radius_m)
    # The work of pressing the rut.
    rut_n = stiffness * sunk_m**2 / 2 * math.tanh(rolling_m_s / 0.05)
    wheel[SINKAGE], wheel[LOAD] = sinkage_m, soil_n + rock_n
    wheel[SLIP] = (tread_m_s - rolling_m_s) / max(abs(tread_m_s), abs(rolling_m_s), 0.02)
    return _add(force_n, _unit(cross(soil, axle)), -rut_n), moment, pull_n


@kernel
def advance(
    heights_m: Array,
    hubs_m: Array,
    hull_m: Array,
    settings: Array,
    body: Array,
    wheels: Array,
    steps: int,
) -> None:
    """Hubs and hull count from the centre of mass. `settings` are as they are unpacked here."""
    spacing_m, gravity_m_s2, mass_kg, radius_m = settings[0], settings[1], settings[2], settings[3]
    power_w, speed_m_s, yaw_rad_s = settings[5] / len(wheels), settings[6], settings[7]
    inertias, step_s = (settings[8], settings[9], settings[10]), settings[11]
    wheel_kg = _WHEELS_SHARE * mass_kg / len(wheels)
    sprung_kg = (1 - _WHEELS_SHARE) * mass_kg
    spring = sprung_kg * gravity_m_s2 / len(wheels) / _SAG_M
    damper = 2 * _DAMPING * math.sqrt(spring * sprung_kg / len(wheels))
    for _ in range(steps):
        up, centre_m = _row(body, UP), _row(body, CENTRE)
        velocity_m_s, turning = _row(body, VELOCITY), _row(body, TURNING)
        force_n, moment = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        for n in range(len(wheels)):
            wheel = wheels[n]
            # Each wheel is steered and turned as the body's wanted motion would carry it.
            side_m_s, ahead_m_s = yaw_rad_s * hubs_m[n, 1], speed_m_s + yaw_rad_s * hubs_m[n, 0]
            steer = (
                math.atan(side_m_s / (ahead_m_s + 1e-9)) if side_m_s or ahead_m_s else wheel[STEER]
            )
            steer = min(max(steer, -_MOST_STEER_RAD), _MOST_STEER_RAD) - wheel[STEER]
            wheel[STEER] += min(max(steer, -_STEER_RAD_S * step_s), _STEER_RAD_S * step_s)
            cos, sin = math.cos(wheel[STEER]), math.sin(wheel[STEER])
            arm_m = _add(_turned(body, _row(hubs_m, n)), up, wheel[LIFT])
            hub_m_s = _add(_add(velocity_m_s, cross(turning, arm_m), 1.0), up, wheel[LIFT_RATE])
            hub_m, axle = _add(centre_m, arm_m, 1.0), _turned(body, (cos, sin, 0.0))
            ground_n, own, pull_n = _wheel_n(heights_m, settings, wheel, hub_m, hub_m_s, axle)

            wanted = (ahead_m_s * cos + side_m_s * sin) / radius_m - wheel[SPIN_RATE]
            spun_kg, tread_m_s = 0.7 * wheel_kg, wheel[SPIN_RATE] * radius_m
            motor_n = spun_kg * wanted * radius_m / step_s + pull_n
            most_n = _MOST_PULL * mass_kg * gravity_m_s2 / len(wheels)
            most_n = min(most_n, power_w / abs(tread_m_s)) if motor_n * tread_m_s > 0 else most_n
            motor_n = min(max(motor_n, -most_n), most_n)
            wheel[SPIN_RATE] += step_s * (motor_n - pull_n) / (spun_kg * radius_m)
            wheel[SPIN] = (wheel[SPIN] + step_s * wheel[SPIN_RATE]) % math.tau

            past_m = wheel[LIFT] - min(max(wheel[LIFT], -_TRAVEL_M), _TRAVEL_M)
            strut_n = spring * (_SAG_M + wheel[LIFT] + _STOP_STIFFER * past_m)
            strut_n += damper * wheel[LIFT_RATE] * (3.0 if past_m else 1.0)
            unsprung_n = dot(ground_n, up) - strut_n
            wheel[LIFT_RATE] += step_s * (unsprung_n / wheel_kg - gravity_m_s2 * up[2])
            passed_n = _add(ground_n, up, -unsprung_n)
            force_n = _add(force_n, passed_n, 1.0)
            moment = _add(_add(moment, own, 1.0), cross(arm_m, passed_n), 1.0)

        for n in range(len(hull_m)):
            arm_m = _turned(body, _row(hull_m, n))
            at_m = _add(centre_m, arm_m, 1.0)
            if at_m[2] < _height_m(heights_m[2], spacing_m, at_m[0], at_m[1]):
                normal, above_m = _plane(heights_m[2], spacing_m, at_m, spacing_m)
                slide_m_s = _add(velocity_m_s, cross(turning, arm_m), 1.0)
                closing_m_s = -dot(slide_m_s, normal)
                push_n = mass_kg * max(
                    _HULL_N_M * min(-above_m, 0.2) + _HULL_N_S_M * closing_m_s, 0
                )
                slide_m_s = _add(slide_m_s, normal, closing_m_s)
                drag = _HULL_FRICTION * push_n / math.sqrt(dot(slide_m_s, slide_m_s) + 0.01)
                own = _add(_add((0.0, 0.0, 0.0), normal, push_n), slide_m_s, -drag)
                force_n, moment = _add(force_n, own, 1.0), _add(moment, cross(arm_m, own), 1.0)

        # Along its struts the body moves without its wheels, and across them with them.
        gain_m_s = _add((0.0, 0.0, -gravity_m_s2 * step_s), force_n, step_s / mass_kg)
        gain_m_s = _add(gain_m_s, up, step_s * dot(force_n, up) * (1 / sprung_kg - 1 / mass_kg))
        spin = (0.0, 0.0, 0.0)
        for axis in range(3):
            way = _row(body, axis)
            spin = _add(spin, way, step_s * dot(moment, way) / inertias[axis])
        for n in range(len(wheels)):
            carried_m_s = _add(gain_m_s, cross(spin, _turned(body, _row(hubs_m, n))), 1.0)
            wheels[n, LIFT_RATE] -= dot(carried_m_s, up)
            wheels[n, LIFT] += step_s * wheels[n, LIFT_RATE]
        velocity_m_s, turning = _add(velocity_m_s, gain_m_s, 1.0), _add(turning, spin, 1.0)
        centre_m = _add(centre_m, velocity_m_s, step_s)
        floor_m = _height_m(heights_m[0], spacing_m, centre_m[0], centre_m[1]) + 0.5 * radius_m
        if centre_m[2] < floor_m:  # However hard it lands, it stays above the ground.
            centre_m = centre_m[0], centre_m[1], floor_m
            velocity_m_s = velocity_m_s[0], velocity_m_s[1], max(velocity_m_s[2], 0.0)
        up, forward = _unit(_add(up, cross(turning, up), step_s)), _row(body, FORWARD)
        right = _unit(cross(_add(forward, cross(turning, forward), step_s), up))
        for n, row in enumerate((right, cross(up, right), up, centre_m, velocity_m_s, turning)):
            body[n, 0], body[n, 1], body[n, 2] = row
