"""Programs and files that were written against a release go on working."""

import pytest

from tests.promises.offered import offered, promised


@pytest.fixture(scope="module")
def today():
    return offered()


def test_every_promised_call_option_key_and_route_is_still_there(today):
    assert sorted(promised() - today) == [], "This would break users. Keep the old form working."


def test_whatever_is_offered_is_promised(today):
    assert sorted(today - promised()) == [], "Hide it, or run `python -m tests.promises.offered`."
