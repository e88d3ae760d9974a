"""The operator's local model, against closed forms and against the pit that it stands for."""

import math

import numpy as np
import pytest

from immersive.geometry.quaternions import IDENTITY
from immersive.regolith.shapes import ToolShape
from immersive.scene.dig_spec import DigSpec, LinkSpec
from immersive.scene.soils import soil_named
from immersive.simulation.dig_packets import Orders
from immersive.simulation.dig_run import DigRun
from immersive.simulation.dig_script import scoop_and_deliver
from immersive.simulation.soil_model import SoilModel, bearing_capacity_pa
from tests.support.dig_sites import PLOT, level_site

LUNAR, STIFFNESS_N_M = soil_named("lunar"), 5000.0


def model_of(shape, hard_m=-1.0):
    ground_m = np.zeros((512, 512))
    return SoilModel(LUNAR, 1.62, PLOT.spacing_m, ground_m, ground_m + hard_m, shape, 0.0, 0.0)


def pulled(model, path_m):
    """Return where the tool is after each set point."""
    tools_m = [tuple(path_m[0])]
    for time_s, set_point_m in enumerate(np.array(path_m).tolist()):
        given = tuple(set_point_m), IDENTITY, STIFFNESS_N_M, 0.002, time_s
        tools_m.append(model.step(tools_m[-1], *given))
    return np.array(tools_m[1:])


def test_bearing_capacity_has_the_published_factors():
    # At 30°, Nc is 30.14 and Nq is 18.40.
    soil = soil_named("lunar", friction_angle_deg=30, cohesion_pa=1000, bulk_density_kg_m3=1000)
    pressures_pa = bearing_capacity_pa(soil, 10.0, np.array((0.0, 0.1)))
    assert pressures_pa == pytest.approx((30_140, 30_140 + 18_400), rel=1e-3)


def test_a_smooth_blade_meets_rankines_passive_pressure_and_not_twice():
    width_m, depth_m, model = 0.2, 0.05, model_of(ToolShape.blade(0.2, 0.1))
    path_m = np.linspace((0, 0, 0.001 - depth_m), (0, 0.15, 0.001 - depth_m), 300)
    lag_m = (path_m - pulled(model, path_m))[100:, 1].mean()
    passive = math.tan(math.radians(45 + LUNAR.friction_angle_deg / 2)) ** 2
    weight_pa = LUNAR.bulk_density_kg_m3 * 1.62 * depth_m
    pressure_pa = passive * weight_pa / 2 + 2 * LUNAR.cohesion_pa * math.sqrt(passive)
    # The width is counted in strips of 8 mm, and the depth from the middle of the sheet.
    assert STIFFNESS_N_M * lag_m == pytest.approx(pressure_pa * width_m * depth_m, rel=0.12)
    back_m = path_m[200:50:-1]
    assert np.abs(back_m - pulled(model, back_m))[20:].max() < 1e-6


def test_it_never_gives_the_hand_energy_nor_enters_rock():
    steps_m = np.random.default_rng(1).normal(0, 0.003, (40, 3)).repeat(25, axis=0) / 4
    path_m = np.cumsum(steps_m, axis=0) + np.linspace((0, 0, 0.01), (0, 0, -0.15), 1000)
    tools_m = pulled(model_of(ToolShape.sphere(0.02), hard_m=-0.03), path_m)
    before_m, after_m = (
        np.linalg.norm(path_m[1:] - t, axis=1) for t in (tools_m[:-1], tools_m[1:])
    )
    assert (after_m <= before_m + 1e-9).all()
    assert tools_m[:, 2].min() == pytest.approx(-0.02, abs=5e-4)


def test_the_ghost_is_where_the_tool_will_be_and_feels_about_as_much():
    spec = DigSpec(mode="model", link=LinkSpec(0.5))
    setup, maps = level_site(spec)
    run, orders, rows = DigRun(setup, maps), Orders(spec.mode, spec.link), []
    run.station.play(scoop_and_deliver(setup.layout, spec))
    for step in range(1, 1001):
        run.step(orders, 0.004 * step, 4 * run.tick_s)
        if step % 5 == 0:
            run.look(0.004 * step)
            seen = run.station.report(0.004 * step, 0, 1.0, 0.0).dig.reading
            rows.append((seen.ghost.position_m, seen.felt_n, seen.tool.position_m, seen.force_n))
    (ghost_m, felt_n), (tool_m, force_n) = (
        np.array(rows)[span].transpose(1, 0, 2)[pair]
        for span, pair in ((np.s_[:-25], np.s_[:2]), (np.s_[25:], np.s_[2:]))
    )
    assert np.linalg.norm(ghost_m - tool_m, axis=1).max() < 0.025
    felt_n, force_n = (np.linalg.norm(each, axis=1).mean() for each in (felt_n, force_n))
    assert felt_n == pytest.approx(force_n, rel=0.35)
