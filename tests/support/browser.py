"""Headless Chromium that reaches only loopback, and a simulator that it can be pointed at."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import threading

import pytest

from tests.support import child

_FLAGS = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --disable-features=WebRtcHideLocalIpsWithMdns
--allow-loopback-in-peer-connection --use-fake-device-for-media-stream
--use-fake-ui-for-media-stream --no-proxy-server"""


def program():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    return path


@contextlib.contextmanager
def chromium():
    """Yield a function that opens a page. Errors of its scripts, and outside requests, fail."""
    from playwright.sync_api import sync_playwright

    faults, flags = (
        [],
        [*_FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    )
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program(), args=flags)

        def page_at(address, first="", **options):
            page = browser.new_page(**options)
            page.set_default_timeout(2000 * child.PATIENCE_S)
            page.add_init_script(first)
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
            page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
            page.goto(address)
            return page

        yield page_at
        browser.close()
    assert not faults


def wait_on(page, script, what=None):
    """The pages' policy forbids the evaluation that Playwright's own waiting uses."""
    return child.wait_until(
        lambda: page.wait_for_timeout(100) or page.evaluate(script),
        what or script,
        2 * child.PATIENCE_S,
    )


class Running:
    """`immersive ARGUMENTS`, in the background."""

    def __init__(self, *arguments, env=None):
        merged = {**os.environ, "PYTHONPATH": str(child.ROOT), **(env or {})}
        self.process = subprocess.Popen(
            child.immersive(*arguments),
            env={name: str(value) for name, value in merged.items() if value is not None},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.log = ""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        print(self.log)

    def said(self, pattern):
        """Wait for the log to match, and return the match's last group."""

        def found():
            match, alive = re.search(pattern, self.log), self._reader.is_alive()
            assert match or alive, self.log
            return match

        match = child.wait_until(found, pattern, 4 * child.PATIENCE_S)
        return match[match.lastindex or 0]

    def ended(self):
        """Wait for a clean end, and return standard output."""
        status = self.process.wait(3 * child.PATIENCE_S)
        self._reader.join(child.PATIENCE_S)
        assert status == 0 and "Traceback" not in self.log, self.log
        return self.process.stdout.read()

    def _read(self):
        for line in self.process.stderr:
            self.log += line
