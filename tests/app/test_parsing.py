import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from immersive import ImmersiveError
from immersive.app.parsing import parse_numbers, parse_place, parse_size

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    "text",
    [
        "-89.4,-138",
        " -89.4 , -138. ",
        "-89.4 -138",
        "(−89.4, −138)",
        "-89,4; -138",
        "89.4S138W",
        "89.4°S, 138° w",
        "-8.94e1\u00a0138W",
    ],
)
def test_a_place_as_people_type_it(text):
    assert parse_place(text, "--at") == (-89.4, -138.0)


@pytest.mark.parametrize(
    "text", ["", "-89.4", "-89,4,222", "-89.4S 222E", "222E 89.4S", "nan,0", "1e999,0"]
)
def test_a_doubtful_place_is_refused_by_name(text):
    with pytest.raises(ImmersiveError, match="--at"):
        parse_place(text, "--at")


def test_the_panel_takes_a_height_after_a_place():
    assert parse_place("89.4 S 222 E 30 m", "The place", third="HEIGHT") == (-89.4, 222, 30)


@given(st.tuples(FINITE, FINITE, FINITE), st.sampled_from([",", ", ", " ", ";"]))
def test_printed_numbers_read_back_exactly(numbers, separator):
    assert parse_numbers(separator.join(map(repr, numbers)), "--eye", "X,Y,Z") == numbers


@pytest.mark.parametrize("text", ["1", "1,2,3", "1,,2", "inf,0", "1e999,0", "1_0,2"])
def test_the_wrong_count_or_kind_of_number_is_refused(text):
    with pytest.raises(ImmersiveError, match=r"--look .* AZ,EL"):
        parse_numbers(text, "--look", "AZ,EL")


@pytest.mark.parametrize("text", ["640x360", "640X360", " 640 × 360 ", "640,360"])
def test_a_size(text):
    assert parse_size(text) == (640, 360)


@given(st.text("0123456789+-−.,;eEx°NSWm ()\0٣²", max_size=16))
def test_any_text_gives_two_numbers_or_a_message(text):
    for parse, *names in (parse_place, "--at"), (parse_numbers, "--sun", "AZ,EL"), (parse_size,):
        with contextlib.suppress(ImmersiveError):
            assert len(parse(text, *names)) == 2
