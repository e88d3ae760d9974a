"""Other people's programs, which tests compare with."""

import shutil

import pytest


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return program
