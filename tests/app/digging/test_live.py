"""The solver's own process, with an emulated device on a pseudo-terminal. Nothing is timed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numba.core import event

from devices.haptics.controller import STALE_S
from devices.haptics.shared import clock_s
from immersive import ImmersiveError
from immersive.app.digging import Digger
from immersive.scene.commands import SetDigMode
from immersive.scene.dig import Grip
from immersive.scene.dig_spec import DigSpec
from immersive.scene.scene import read_scene
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from tests.support.child import PATIENCE_S, ROOT, command_for, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These read /proc")
PRESSED = Grip((0.0, 0.0, -0.06))


def pressing(world, digger, **keys):
    """Lean on the ground until it pushes back. Return a function that follows a frame."""
    state = place(world, Viewpoint(look=(90, 0))).state
    digger.start(state, DigSpec(emulate=True, **keys))
    assert digger.follow(state).dig.phase == "starting"
    digger.wait(state)
    digger.steer(PRESSED)
    with event.install_recorder("numba:compiler_lock") as compiled:
        wait_until(lambda: digger.follow(state).dig.reading.felt_n[2] > 10, "the ground")
        wait_until(lambda: digger.follow(state) and world.soil.is_dug, "a dent")
    assert not compiled.buffer  # No frame compiles or loads a kernel.
    return lambda: digger.follow(state).dig


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def blocks_of(pid):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return {Path(line.split()[5]) for line in lines if "/immersive-" in line and "rw-s" in line}


def lets_go(haptics, pid, number):
    """On its own clock, the loop gives no force once a silenced solver's last word is stale."""
    wait_until(lambda: any(haptics.ticks(-5)[-1].force_n), "force")
    os.kill(pid, number)
    stat = Path(f"/proc/{pid}/stat")
    wait_until(lambda: stat.read_text().rpartition(") ")[2][0] in "TZ", "the signal")
    stale_s = clock_s() + STALE_S
    wait_until(lambda: haptics.ticks(-5)[-1].time_s > stale_s + 0.02, "more ticks")
    return not any(any(tick.force_n) for tick in haptics.ticks(-3000) if tick.time_s > stale_s)


def test_a_frozen_or_killed_solver_ends_the_force_and_holds_up_no_frame(yard, tmp_path):
    with Digger(yard) as digger:
        follow = pressing(yard, digger, log=str(tmp_path / "dig.csv"))
        haptics, pid = digger.haptics, digger.solver_pid
        blocks = blocks_of(pid)
        assert lets_go(haptics, pid, signal.SIGSTOP)
        wait_until(lambda: follow().phase == "stalled", "the stall")
        os.kill(pid, signal.SIGCONT)
        digger.obey(SetDigMode("model"), None)
        wait_until(lambda: follow().reading.ghost and follow().reading.felt_n[2] > 1, "the model")
        assert lets_go(haptics, pid, signal.SIGKILL)
        wait_until(lambda: follow() is None, "the end")
    assert "solver was ended by signal 9" in str(digger.error) == digger.news[-1]
    assert is_gone(haptics.pid) and len(blocks) == 3 and not any(map(Path.exists, blocks))
    assert (tmp_path / "dig.csv").read_text().count("\n") > 10


def dig_until_ended(yard_file):
    world = World(read_scene(Path(yard_file)), True)
    with Digger(world) as digger:
        follow = pressing(world, digger)
        try:
            print(digger.solver_pid, flush=True)
            while True:
                follow()
                time.sleep(0.01)
        except KeyboardInterrupt:
            haptics = digger.haptics
    print(haptics.state, *haptics.ticks(-1)[0].force_n, abs(digger.summary.mass_error_kg) < 1e-6)


@pytest.mark.parametrize("how", ["Ctrl-C", "killed"])
def test_nothing_outlives_the_parent(yard_file, how):
    with subprocess.Popen(
        command_for(dig_until_ended, yard_file),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        start_new_session=True,
    ) as parent:
        try:
            blocks = blocks_of(int(parent.stdout.readline()))
            tasks = Path(f"/proc/{parent.pid}/task").glob("*/children")
            children = [int(pid) for task in tasks for pid in task.read_text().split()]
            if how == "killed":
                parent.kill()
            else:
                os.killpg(parent.pid, signal.SIGINT)
            said, complaints = parent.communicate(timeout=PATIENCE_S)
        finally:
            parent.kill()
    wait_until(lambda: all(map(is_gone, children)), "the children")
    assert (len(children), len(blocks), complaints) == (3, 3, "")
    assert not any(map(Path.exists, blocks))
    assert said == ("" if how == "killed" else "ended 0.0 0.0 0.0 True\n")


def test_a_late_refusal_is_news_and_a_dig_can_be_ended_before_it_begins(yard, tmp_path):
    state = place(yard, Viewpoint(look=(90, 0))).state
    with Digger(yard) as digger:
        digger.start(state, DigSpec(emulate=True, force_scale=50.0))
        with pytest.raises(ImmersiveError, match="spring of 1 N/m"):
            digger.wait(state)
        assert digger.news == [str(digger.error)] and not digger.is_digging
        digger.start(state, DigSpec(log=str(tmp_path / "dig.csv")))
        wait_until(lambda: digger.follow(state) and digger.solver_pid, "the solver")
        pid = digger.solver_pid
    assert is_gone(pid) and digger.error is None and not list(tmp_path.iterdir())
