"""The CUDA back end's kernels, run as plain Python by numba's simulator."""

import numpy as np
import pytest

from benchmarks.regolith_gpu import trial
from immersive import ImmersiveError, Regolith, soil_named
from tests.support import child

ACROSS, STEPS = 4, 32


def simulate(path):
    from immersive.regolith import neighbours, parts
    from immersive.regolith.cuda import layout

    def by_attribute(kernel):
        """Uncompiled, the CPU's kernels need records whose fields are attributes."""
        return lambda records, *rest: kernel(records.view(np.recarray), *rest)

    parts.list_parts = by_attribute(parts.list_parts)
    neighbours.link_all = by_attribute(neighbours.link_all)
    layout.BATCH, layout.FIRST_CAPACITY = 20, 4
    found = trial("cuda", ACROSS, STEPS)

    # One particle strikes another from beyond its list. The arrays grow meanwhile.
    bed = Regolith(soil_named("sand"), gravity_m_s2=0, backend="cuda")
    bed.add([(0, 0, 1), (0.015, 0.003, 1)], [(2, 0, 0), (-1, 0, 0.5)], [0.004, 0.006])
    before = bed.masses_kg @ bed.velocities_m_s
    bed.step(9)
    bed.add([(k, 0, 2) for k in range(4)])
    bed.step(12)
    found["momenta"] = before, bed.masses_kg @ bed.velocities_m_s
    found["struck_m_s"] = bed.velocities_m_s[:2]

    bed.add(np.full((40, 3), 5.0))
    with pytest.raises(ImmersiveError, match="inside each other"):
        bed.step()
    np.savez(path, **found)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    path = tmp_path_factory.mktemp("cuda") / "found.npz"
    env = {"NUMBA_ENABLE_CUDASIM": "1", "NUMBA_DISABLE_JIT": "1"}
    child.run(child.command_for(simulate, path), env)
    with np.load(path) as found:
        return dict(found)


def test_it_follows_the_cpu_through_tools_bonds_and_removals(simulated):
    expected = trial("cpu", ACROSS, STEPS)
    assert expected["bonds"][0] > expected["bonds"][1] > expected["bonds"][2] > 0
    assert np.abs(expected["loads"]).max(axis=1).min() > 0
    for name, values in expected.items():
        # Single precision, summed in another order.
        assert simulated[name] == pytest.approx(values, abs=2e-4 * np.abs(values).max()), name


def test_a_collision_keeps_momentum_and_its_history_while_the_arrays_grow(simulated):
    before, after = simulated["momenta"]
    assert after == pytest.approx(before, abs=1e-8)
    bed = Regolith(soil_named("sand"), gravity_m_s2=0)
    bed.add([(0, 0, 1), (0.015, 0.003, 1)], [(2, 0, 0), (-1, 0, 0.5)], [0.004, 0.006])
    bed.step(21)
    assert bed.velocities_m_s[0, 0] < 0
    assert simulated["struck_m_s"] == pytest.approx(bed.velocities_m_s, abs=1e-4)


def test_without_a_gpu_one_message_gives_the_remedy():
    command = child.immersive("regolith", "dig", "--backend", "CUDA")
    result = child.run(command, {"CUDA_VISIBLE_DEVICES": ""}, check=False)
    assert result.returncode and len(result.stderr.splitlines()) == 1
    assert "NVIDIA GPU" in result.stderr and "cpu back end" in result.stderr
    with pytest.raises(ImmersiveError, match="Use cpu or cuda"):
        Regolith(soil_named("sand"), backend="metal")
