"""The particle solver on an NVIDIA GPU, through numba-cuda."""
