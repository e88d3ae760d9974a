"""A rover's power, battery and temperature, as one node. These are estimates."""

import math

import numpy as np

from immersive.geometry.vectors import Array
from immersive.planning.results import Table
from immersive.scene.plan_spec import Vehicle

_STEFAN_BOLTZMANN = 5.670374e-8
_EMISSIVITY, _GROUND_ALBEDO, _NIGHT_K = 0.9, 0.12, 90.0
# A radiator faces up, and sees this much ground round its rim and on slopes.
_GROUND_VIEW = 0.1
_LONGEST_STEP_S = 300.0


def drive_w(vehicle: Vehicle, gravity_m_s2: float, grades_rad: Array, speeds_m_s: Array) -> Array:
    """Braking gives nothing back."""
    share = np.sin(grades_rad) + vehicle.rolling_resistance * np.cos(grades_rad)
    force_n = vehicle.mass_kg * gravity_m_s2 * np.maximum(share, 0.0)
    return force_n * speeds_m_s / vehicle.drive_efficiency


def budget(
    vehicle: Vehicle, times_s: Array, driving_w: Array, sunlight_w_m2: Array, sines: Array
) -> Table:
    """Each row holds until the next. `sines` are of the Sun's elevation. The array tracks it."""
    solar_w = sunlight_w_m2 * vehicle.array_m2 * vehicle.array_efficiency
    loads_w = driving_w + vehicle.idle_w + vehicle.lamps_w * (sunlight_w_m2 == 0)
    ground_k4 = (1 - _GROUND_ALBEDO) * sunlight_w_m2 * sines.clip(0) / _STEFAN_BOLTZMANN
    sink_k4 = _GROUND_VIEW * np.maximum(ground_k4, _NIGHT_K**4)
    # The motors shed their own heat.
    heats_w = vehicle.idle_w + sunlight_w_m2 * vehicle.absorbing_m2
    radiates = _EMISSIVITY * _STEFAN_BOLTZMANN * vehicle.radiator_m2
    stored_wh, kelvin, rows = vehicle.charge * vehicle.battery_wh, vehicle.start_k, []
    spans_s = np.diff(times_s, append=times_s[-1])
    for span_s, gain_w, heat_w, sink in np.column_stack(
        (spans_s, solar_w - loads_w, heats_w, sink_k4)
    ).tolist():
        before, heater_j = (stored_wh, kelvin), 0.0
        steps = min(math.ceil(span_s / _LONGEST_STEP_S), 100)
        for _ in range(steps):
            # Implicit in the radiation, so that no step overshoots.
            inertia = vehicle.heat_capacity_j_k * steps / span_s + 4 * radiates * kelvin**3
            kelvin += (heat_w - radiates * (kelvin**4 - sink)) / inertia
            heater_w = min(max((vehicle.heater_on_k - kelvin) * inertia, 0.0), vehicle.heater_w)
            kelvin, heater_j = kelvin + heater_w / inertia, heater_j + heater_w * span_s / steps
        stored_wh = min(max(stored_wh + (gain_w * span_s - heater_j) / 3600, 0), vehicle.battery_wh)
        rows.append((*before, heater_j / span_s if span_s else 0.0))
    stored, temperatures_k, heaters_w = np.array(rows).T
    return {
        "power_w": loads_w + heaters_w,
        "solar_w": solar_w,
        "charge": stored / vehicle.battery_wh,
        "temperature_k": temperatures_k,
    }
