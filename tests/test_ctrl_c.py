"""Ctrl-C ends the command once, wherever it falls."""

import signal
import sys
import time
import types

from tests.support import child


def interrupted_in_a_finaliser():
    import immersive.app
    from immersive.__main__ import main

    class Doomed:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def command():
        try:
            Doomed()
            for _ in range(3000):
                time.sleep(0.01)
        finally:
            signal.raise_signal(signal.SIGINT)
            print("Cleaned up", sys.exc_info()[0])

    immersive.app.cli = types.SimpleNamespace(main=command)
    main()


def test_one_in_a_finaliser_is_not_lost_and_a_second_does_not_stop_the_cleaning_up():
    ended = child.run(child.command_for(interrupted_in_a_finaliser), check=False)
    assert (ended.returncode, ended.stderr) == (130, "")
    assert ended.stdout == "Cleaned up <class 'KeyboardInterrupt'>\n"
