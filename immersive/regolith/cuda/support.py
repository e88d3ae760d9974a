"""Whether this machine can run the CUDA back end."""

import importlib.util
import os
import textwrap

import numpy as np

from immersive.errors import ImmersiveError

# numba's simulator runs the kernels as plain Python, if NUMBA_DISABLE_JIT is set too.
SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"


def gpu_name() -> str:
    """Return the name of the GPU that the solver would use, or say what is missing."""
    if SIMULATED:
        return "numba's simulator"
    if importlib.util.find_spec("numba_cuda") is None:
        raise ImmersiveError(
            "The cuda back end needs numba-cuda and an NVIDIA GPU. Install this package with its "
            "gpu extra, or use the cpu back end."
        )
    # numba-cuda 0.30 registers this name, which NumPy 2.5 has dropped.
    vars(np).setdefault("row_stack", lambda arrays: np.vstack(arrays))
    try:
        from numba import cuda
        from numba.cuda.cudadrv.nvvm import NVVM

        name = cuda.get_current_device().name
        NVVM()
    except Exception as error:  # Each library in the chain has errors of its own.
        cause = textwrap.shorten(str(error).partition(". ")[0].partition(".\n")[0], 160)
        raise ImmersiveError(
            f"The cuda back end cannot start ({cause}). It needs an NVIDIA GPU, with a driver "
            "for CUDA 13. Otherwise, use the cpu back end."
        ) from error
    return name.decode() if isinstance(name, bytes) else str(name)
