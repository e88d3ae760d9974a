"""The arm's kinematics against its drawn model's chain of matrices, and its controller's limits."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from immersive.geometry.quaternions import about, rotate
from immersive.scene.dig import CAMERA_FOV_DEG, Grip, Reading
from immersive.scene.dig_spec import DigSpec
from immersive.scene.models import model_named
from immersive.scene.props import body_from_prop
from immersive.scene.skeleton import prop_from_nodes
from immersive.scene.tool_models import TOOLS
from immersive.simulation.arm import ANKLE_M, FLANGE_M, LIMITS_RAD, Arm, Joints
from immersive.simulation.arm_drive import JOINT_RATE_RAD_S, TURN_RATE_RAD_S, ArmDrive
from immersive.simulation.dig_cast import DigCast
from immersive.simulation.dig_script import scoop_and_deliver
from immersive.simulation.dig_site import lay_out
from tests.support.dig_sites import PLOT, WORK, level_site

SPEC = DigSpec()
LAYOUT = level_site()[0].layout
ARM = Arm(LAYOUT.base_m, LAYOUT.flange_m)
any_joints = st.builds(Joints, *(st.floats(low + 0.01, high - 0.01) for low, high in LIMITS_RAD))


def dressed(joints, layout=LAYOUT):
    """Return the dig, and where each node of the drawn arm is."""
    reading = Reading(tool=ARM.grip(joints), joints_rad=joints)
    dig = DigCast(SPEC, layout, WORK).dressed(reading)
    prop, model = dig.props[-2], model_named("arm")
    poses = body_from_prop(prop) @ prop_from_nodes(model, prop.joints)
    return dig, dict(zip((node.name for node in model.nodes), poses, strict=True))


@given(any_joints)
def test_the_drawn_arm_holds_the_tool_by_its_flange(joints):
    dig, nodes = dressed(joints)
    # The last node's x is the axis that it rolls about, and its y is the link's z.
    held_m = nodes["wrist_roll"] @ (FLANGE_M[1], FLANGE_M[2], 0, 1)
    tool = body_from_prop(dig.props[-1])
    assert held_m == pytest.approx(tool @ (*LAYOUT.flange_m, 1), abs=1e-5)
    assert nodes["wrist_roll"][:3, 1] == pytest.approx(tool[:3, 2], abs=1e-5)


@given(any_joints.filter(lambda joints: joints.shoulder < 1.4 and sum(joints[1:3]) > -1.5))
def test_joints_are_found_again_from_the_pose_that_they_give(joints):
    found, reaches = ARM.joints(ARM.grip(joints))
    assert reaches and found == pytest.approx(joints, abs=1e-6)


@given(st.tuples(*[st.floats(-9, 9)] * 3), st.floats(-4, 4), st.floats(-4, 4))
def test_no_wish_takes_a_joint_past_its_limits(position_m, bearing_rad, angle_rad):
    turn = about((0.6 * math.cos(bearing_rad), 0.6 * math.sin(bearing_rad), 0.8), angle_rad)
    joints = ARM.joints(Grip(position_m, turn))[0]
    assert all(low <= rad <= high for rad, (low, high) in zip(joints, LIMITS_RAD, strict=True))


def test_its_feet_stand_on_a_slope():
    steps_m = (np.arange(512) - 256) * PLOT.spacing_m
    ground_m = 0.15 * steps_m + 0.1 * steps_m[:, None]
    layout = lay_out(SPEC, PLOT.spacing_m, 0.0, 1.62, ground_m, ground_m - 1)
    nodes = dressed(ARM.joints(Grip(LAYOUT.home_m))[0], layout)[1]
    for index in range(3):
        x, y, z, _ = nodes[f"foot_{index}"][:, 3]
        assert z - ANKLE_M == pytest.approx(0.15 * x + 0.1 * y, abs=0.006)


def test_the_camera_sees_the_scoops_edge_wherever_it_cuts():
    for x_m, y_m, pitch_rad in (0, 0, 0), (0.28, -0.4, -0.5), (-0.32, 0.4, 0.2):
        edge_m = x_m, y_m, 0.0
        eye = dressed(ARM.joints(Grip(edge_m, about((1, 0, 0), pitch_rad)))[0])[0].camera
        toward = np.subtract(edge_m, eye.origin_m)
        off_deg = math.degrees(math.acos(toward @ eye.forward / np.linalg.norm(toward)))
        assert off_deg < 0.4 * CAMERA_FOV_DEG


def driven(goal, seconds, tool_m=None):
    """A tool follows its set point, unless it is stuck somewhere."""
    drive, path, limits = ArmDrive(LAYOUT, SPEC, 1000.0), [], set()
    for _ in range(round(100 * seconds)):
        path.append(drive.set_point)
        drive.step(goal, tool_m or drive.set_point.position_m, 0.01)
        limits.add(drive.limit)
    return path, limits


def test_it_moves_and_turns_no_faster_than_it_may():
    goal = Grip((-0.3, 0.3, 0.4), about((1, 0, 0), -1.4))
    path, limits = driven(goal, 2)
    speeds_m_s = np.linalg.norm(np.diff([grip.position_m for grip in path], axis=0), axis=1) / 0.01
    lips = np.array([rotate(grip.orientation, (0, 1, 0)) for grip in path])
    joints = np.array([ARM.joints(grip)[0] for grip in path])
    assert speeds_m_s.max() == pytest.approx(SPEC.speed_m_s, rel=0.01)
    assert np.linalg.norm(np.diff(lips, axis=0), axis=1).max() <= 0.01001 * TURN_RATE_RAD_S
    assert np.abs(np.diff(joints, axis=0)).max() <= 0.01001 * JOINT_RATE_RAD_S
    assert (path[-1], limits) == (goal, {"speed", ""})


def test_it_reaches_and_pushes_only_so_far():
    path, limits = driven(Grip((-5.0, 0.1, 0.3)), 3)
    assert "reach" in limits and -0.62 < path[-1].position_m[0] < -0.55  # 0.95 - 1.44 - 0.12
    path, limits = driven(Grip((0.0, 0.0, -0.2)), 1, tool_m=LAYOUT.home_m)
    pull_n = 1000.0 * math.dist(path[-1].position_m, LAYOUT.home_m)
    assert "force" in limits and pull_n == pytest.approx(SPEC.max_force_n)


@pytest.mark.parametrize("tool", TOOLS)
def test_the_script_stays_within_reach_with_every_tool(tool):
    setup = level_site(DigSpec(tool=tool))[0]
    arm = Arm(setup.layout.base_m, setup.layout.flange_m)
    script = scoop_and_deliver(setup.layout, setup.spec, 27)
    assert all(arm.joints(grip)[1] for grip in script.grips)
