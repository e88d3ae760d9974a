"""Holding arrays on the GPU, and launching the kernels on them."""

import inspect
import logging
import os
import warnings
import weakref
from typing import Any

import numpy as np
from numba import cuda

from immersive.regolith.cuda.neighbours import find_partners, survey
from immersive.regolith.cuda.pairs import move_particles
from immersive.regolith.cuda.support import SIMULATED
from immersive.regolith.cuda.walls import move_tools, press_walls

STEP = press_walls, move_tools, move_particles, find_partners
_SURVEY = survey, find_partners
THREADS = 128
# For kernels that stride through a list whose length only the GPU knows.
_MOST_BLOCKS = 1024


class Launcher:
    """A launch from Python costs more than a kernel does, so a step is replayed as a CUDA graph."""

    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self.stream = cuda.stream()
        self.replays = not SIMULATED and os.environ.get("IMMERSIVE_CUDA_GRAPH") != "0"
        self._graph: _Graph | None = None

    def put(self, name: str, values: Any) -> None:
        """Copy an array to the GPU, into the same memory if it fits exactly."""
        if name in self.arrays and self.arrays[name].shape == values.shape:
            self.arrays[name].copy_to_device(values)
        else:
            self.arrays[name], self._graph = cuda.to_device(values), None

    def get(self, name: str, part: Any = slice(None)) -> Any:
        """Return a copy of an array, or of one unbroken part of it."""
        return np.asarray(self.arrays[name][part].copy_to_host())

    def survey(self) -> None:
        for kernel in _SURVEY:
            self.launch(kernel)
        self.stream.synchronize()

    def step(self, count: int) -> None:
        for _ in range(count):
            if self._graph:
                self._graph.launch()
                continue
            for kernel in STEP:
                self.launch(kernel)
            if self.replays:
                self._record()
        self.stream.synchronize()

    def compile(self) -> None:
        for kernel in () if SIMULATED else (*STEP, survey):
            kernel.compile(tuple(map(kernel.typeof_pyval, self._arguments(kernel))))

    def launch(self, kernel: Any) -> None:
        blocks = -(-len(self.arrays["strays"]) // THREADS)
        blocks = {
            move_tools: 1,
            press_walls: min(blocks, _MOST_BLOCKS),
            find_partners: min(4 * blocks, _MOST_BLOCKS),
        }.get(kernel, blocks)
        shape = (1, 1) if SIMULATED else (blocks, THREADS)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Grid size")
            configured = kernel[(*shape, self.stream)]
        configured(*self._arguments(kernel))

    def _arguments(self, kernel: Any) -> list[Any]:
        return [self.arrays[name] for name in inspect.signature(kernel.py_func).parameters]

    def _record(self) -> None:
        self.stream.synchronize()
        try:
            self._graph = _Graph(self)
        except Exception as error:  # The driver's, or numba-cuda's. Plain launches still work.
            self.replays = False
            logging.getLogger(__name__).warning("No CUDA graph, so steps are slow: %r", error)


class _Graph:
    def __init__(self, launcher: Launcher) -> None:
        from cuda.bindings import driver

        self._driver, self._stream = driver, driver.CUstream(int(launcher.stream.handle))
        relaxed = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        with cuda.defer_cleanup():
            _checked(driver.cuStreamBeginCapture(self._stream, relaxed))
            try:
                for kernel in STEP:
                    launcher.launch(kernel)
            finally:
                ended = driver.cuStreamEndCapture(self._stream)
        graph = _checked(ended)
        self._ready = _checked(driver.cuGraphInstantiate(graph, 0))
        driver.cuGraphDestroy(graph)
        weakref.finalize(self, driver.cuGraphExecDestroy, self._ready).atexit = False

    def launch(self) -> None:
        _checked(self._driver.cuGraphLaunch(self._ready, self._stream))


def _checked(result: tuple[Any, ...]) -> Any:
    if int(result[0]):
        raise RuntimeError(f"The CUDA driver reports {result[0]!r}.")
    return result[-1]
