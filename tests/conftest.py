import inspect
import os
import re
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Windows has none of these, and a test that sends Ctrl-C there waits for ever.
_POSIX_ONLY = re.compile(r"signal\.SIG|os\.(openpty|killpg|geteuid|mkfifo)|\"DISPLAY\": None")
if sys.platform == "win32":
    collect_ignore = [
        "devices/haptics/test_loop.py",
        "displays/cluster/test_launcher.py",
        "exercise/test_crew.py",
        "exercise/test_recording.py",
    ]

    def pytest_runtest_setup(item):
        if _POSIX_ONLY.search(inspect.getsource(item.function)):
            pytest.skip("It needs POSIX")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep tests, and the programs that they start, out of the user's downloads and caches."""
    os.environ["IMMERSIVE_DATA"] = str(tmp_path_factory.mktemp("data"))
    os.environ["IMMERSIVE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A background job ignores Ctrl-C, and so would the programs that tests send it to."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def reference():
    """The folder of real mission data, which the repository does not hold."""
    folder = os.environ.get("IMMERSIVE_REFERENCE")
    if not folder:
        pytest.skip("IMMERSIVE_REFERENCE does not name the folder of real data")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("IMMERSIVE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"IMMERSIVE_NO_SKIPS is set, but this test skipped: {report.longrepr}"
    return report
