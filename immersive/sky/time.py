"""Times and durations as people type them. Time is `et_s`, SPICE's ephemeris time.

SPICE's parser and dateutil's both guess: they fill in missing fields, pick a day-month order,
and drop zones that they do not know. Here every word is either understood or refused.
"""

import math
import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

from immersive.errors import ImmersiveError
from immersive.sky import scales
from immersive.sky.scales import DAY_S, J2000, J2000_JD

_MAX_CHARACTERS = 100
_EXAMPLE = "Write it like 2026-11-24T12:00:00Z."
_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE", "JULY", "AUGUST"),
    *("SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
)
_WEEKDAYS = ("MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY")
_FILLERS = ("AT", "ON", "OF", "THE", "ST", "ND", "RD", "TH")
_ET_FROM_SCALE: dict[str, Callable[[float], float]] = {
    **dict.fromkeys(("UTC", "UT", "GMT", "Z"), scales.et_from_utc),
    **dict.fromkeys(("TDB", "ET"), float),
    **dict.fromkeys(("TT", "TDT"), scales.et_from_tt),
    "TAI": scales.et_from_tai,
}
_SCALE = rf"\(?(?<![A-Z])(?P<scale>{'|'.join(_ET_FROM_SCALE)})(?![A-Z])\)?"
_SECOND = r"(?P<second>\d\d(?:[.,]\d+)?)"
_HOUR = r"(?:(?<![A-Z])T|(?<![\d:.]))(?P<hour>\d\d?)"
_ZONE = rf" ?(?:{_SCALE})? ?(?:(?P<sign>[+-])(?P<zone_h>\d\d?)(?::?(?P<zone_min>\d\d))?(?!\d))?"
_CLOCKS = (
    rf"{_HOUR}(?::(?P<minute>\d\d)(?::{_SECOND})?)? ?(?P<half>[AP])\.?M\b\.?",
    rf"{_HOUR}:(?P<minute>\d\d)(?::{_SECOND})?(?![\d:.])",
    rf"(?<=\d)T(?P<hour>\d\d)(?:(?P<minute>\d\d){_SECOND}?)?(?![\d:.])",
)
_UNIT_S = {
    **dict.fromkeys(("MS", "MSEC", "MILLISECOND"), 1e-3),
    **dict.fromkeys(("S", "SEC", "SECOND"), 1.0),
    **dict.fromkeys(("M", "MIN", "MINUTE"), 60.0),
    **dict.fromkeys(("H", "HR", "HOUR"), 3600.0),
    **dict.fromkeys(("D", "DAY"), float(DAY_S)),
    **dict.fromkeys(("W", "WK", "WEEK"), 7.0 * DAY_S),
    **dict.fromkeys(("Y", "YR", "YEAR"), 365.25 * DAY_S),
}


class _UnreadableError(Exception):
    """Carries the cause and the remedy."""


def parse_time(text: str) -> float:
    """Return the ephemeris time of a date, which is UTC unless it says otherwise."""
    try:
        return _time(_tidy(text))
    except _UnreadableError as error:
        raise ImmersiveError(f"Cannot read the time {text[:_MAX_CHARACTERS]!r}: {error}") from None


def format_time(et_s: float, milliseconds: bool = False) -> str:
    """Return UTC as a clock shows it, like 2026-11-24T00:00:00Z."""
    try:
        # Rounding errors must not show a whole second as the one before.
        utc_s, leaping = scales.utc_from_et(et_s + 5e-4)
        text = (J2000 + timedelta(seconds=math.floor(utc_s))).isoformat()
    except (OverflowError, ValueError):
        return f"ET {et_s:g}"
    fraction = f".{int(utc_s % 1 * 1000):03d}" if milliseconds else ""
    return f"{text[:-2]}60{fraction}Z" if leaping else f"{text}{fraction}Z"


def format_span(seconds: float) -> str:
    """Return a duration in its two largest units, like "2 h 05 min"."""
    sign, whole = "-" if seconds <= -0.5 else "", round(abs(seconds))
    for size, unit, part, small in (
        (86_400, "d", 3600, "h"),
        (3600, "h", 60, "min"),
        (60, "min", 1, "s"),
    ):
        if whole >= size:
            rest = f" {whole % size // part:02} {small}" * (whole % size >= part)
            return f"{sign}{whole // size:,} {unit}{rest}"
    return f"{sign}{whole} s"


def parse_duration(text: str) -> float:
    """Return the seconds in "4h", "30 min", "1h 30m" or "01:30:00". The result is positive."""
    tidy = _tidy(text)
    term = r"(\d+(?:\.\d*|,\d\d?)?|\.\d+)(E[+-]?\d+)?+ ?([A-Z]+)[ ,]*"
    seconds = math.nan
    if clock := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)", tidy):
        seconds = float(clock[1]) * 3600.0 + float(clock[2]) * 60.0 + float(clock[3])
    elif re.fullmatch(f"(?:{term})+", tidy):
        seconds = sum(
            float(number.replace(",", ".") + exponent)
            * _UNIT_S.get(unit, _UNIT_S.get(unit.removesuffix("S"), math.nan))
            for number, exponent, unit in re.findall(term, tidy)
        )
    if not 0.0 < seconds < math.inf:
        raise ImmersiveError(
            f"Cannot read the duration {text[:_MAX_CHARACTERS]!r}: give a number above zero "
            "and a unit, like 90s, 30min, 4h or 1.5d."
        )
    return seconds


def _tidy(text: str) -> str:
    """Undo what word processors and shells do to text. What is far too long becomes empty."""
    text = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text))
    text = " ".join(text.upper().split()).strip("'\"‘’“” ")
    return text if len(text) <= _MAX_CHARACTERS else ""


def _time(text: str) -> float:
    if text == "NOW":
        return scales.et_from_utc((datetime.now(UTC) - J2000.replace(tzinfo=UTC)).total_seconds())
    if seconds := re.fullmatch(r"ET ?(-?\d{1,11}(?:\.\d*)?)", text):
        return float(seconds[1])
    # Seven bare digits could be a year and a day, so a Julian date needs its name or a fraction.
    julian = rf"(?:(?P<kind>M?JD)[ :=]*|(?=2\d{{6}}\.))(?P<days>\d{{1,7}}(?:\.\d*)?) ?(?:{_SCALE})?"
    if match := re.fullmatch(julian, text):
        epoch_days = J2000_JD - (2_400_000.5 if match["kind"] == "MJD" else 0.0)
        return _ET_FROM_SCALE[match["scale"] or "UTC"]((float(match["days"]) - epoch_days) * DAY_S)
    return _calendar_time(text)


def _calendar_time(text: str) -> float:
    text = re.sub(r"^(\d{4}[-:/]\d{3}) ?(?::+|/+)", r"\1 ", text).replace("NOON", "12:00")
    fields: dict[str, str] = {}
    for pattern in (*(clock + _ZONE for clock in _CLOCKS), f"{_SCALE}$"):
        if match := re.search(pattern, text):
            fields = match.groupdict(default="")
            text = f"{text[: match.start()]} {text[match.end() :]}"
            break
    day = _date(" ".join(text.split()).strip(" ,_"))
    minute_s = (day - J2000.date()).days * DAY_S - DAY_S // 2 + 60 * _minute_of_day(fields)
    second = float(fields.get("second", "").replace(",", ".") or 0.0)
    et_from_scale = _ET_FROM_SCALE[fields.get("scale") or "UTC"]
    if second < 60.0:
        return et_from_scale(minute_s + second)
    in_utc = et_from_scale is scales.et_from_utc
    if second < 61.0 and in_utc and scales.leap_second_ends_at(minute_s + 60):
        return et_from_scale(minute_s) + second
    raise _UnreadableError("that minute has no leap second. Seconds run from 00 to 59.")


def _minute_of_day(fields: dict[str, str]) -> int:
    """Return minutes since midnight at Greenwich."""
    hour, minute, zone_h, zone_min = (
        int(fields.get(name) or 0) for name in ("hour", "minute", "zone_h", "zone_min")
    )
    if half := fields.get("half"):
        if not 1 <= hour <= 12:
            raise _UnreadableError("with am or pm, hours run from 1 to 12.")
        hour = hour % 12 + (12 if half == "P" else 0)
    if minute > 59 or hour * 60 + minute > 24 * 60:
        raise _UnreadableError("the time of day runs from 00:00 to 24:00.")
    if zone_h > 14 or zone_min > 59:
        raise _UnreadableError("offsets from UTC run from -14:00 to +14:00.")
    return hour * 60 + minute - (zone_h * 60 + zone_min) * (-1 if fields.get("sign") == "-" else 1)


def _date(text: str) -> date:
    try:
        if match := re.fullmatch(r"(\d{4})([-/. ]?)(\d\d)\2(\d\d)", text) or re.fullmatch(
            r"(\d{4})([-/. ])(\d\d?)\2(\d\d?)", text
        ):
            return date(int(match[1]), int(match[3]), int(match[4]))
        if match := re.fullmatch(r"(\d{4})[-/:. ](\d{3})|(19\d\d|20\d\d)(\d{3})", text):
            return _day_of_year(int(match[1] or match[3]), int(match[2] or match[4]))
        if re.fullmatch(r"\d{4}-?W\d\d-?\d", text):
            return date.fromisoformat(text)
        if match := re.fullmatch(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4})", text):
            return _date_in_either_order(int(match[1]), int(match[3]), int(match[4]))
        return _date_in_words(text)
    except (ValueError, OverflowError):
        raise _UnreadableError(f"the calendar has no such day. {_EXAMPLE}") from None


def _day_of_year(year: int, number: int) -> date:
    day = date(year, 1, 1) + timedelta(days=number - 1)
    if day.year != year:
        raise _UnreadableError(f"{year} has no day {number}.")
    return day


def _date_in_either_order(first: int, second: int, year: int) -> date:
    if first != second and max(first, second) <= 12:
        one, other = date(year, second, first), date(year, first, second)
        raise _UnreadableError(
            f"it could be {first} {_MONTHS[second - 1].title()} or "
            f"{_MONTHS[first - 1].title()} {second}. Write {one} or {other}."
        )
    return date(year, min(first, second), max(first, second))


def _date_in_words(text: str) -> date:
    months: list[int] = []
    weekdays: list[int] = []
    for word in re.findall(r"[^\d ,./-]+", text):
        if month := _number_of(word, _MONTHS):
            months.append(month)
        elif weekday := _number_of(word, _WEEKDAYS):
            weekdays.append(weekday)
        elif re.fullmatch("[A-Z]{2,3}T", word):
            raise _UnreadableError(
                f"zone names such as {word} are ambiguous. Use UTC, or an offset like 12:00-05:00."
            )
        elif word not in _FILLERS:
            raise _UnreadableError(f"{word.lower()!r} is not understood. {_EXAMPLE}")
    numbers = sorted(re.findall(r"\d+", text), key=len)
    if len(months) != 1 or [len(number) for number in numbers] not in ([1, 4], [2, 4]):
        raise _UnreadableError(f"it needs a four-digit year, a month and a day. {_EXAMPLE}")
    day = date(int(numbers[1]), months[0], int(numbers[0]))
    if weekdays not in ([], [day.isoweekday()]):
        raise _UnreadableError(f"{day} is a {_WEEKDAYS[day.weekday()].title()}.")
    return day


def _number_of(word: str, names: tuple[str, ...]) -> int | None:
    """Return the place, from 1, of the name that `word` spells or abbreviates."""
    places = (place for place, name in enumerate(names, 1) if name.startswith(word))
    return next(places, None) if len(word) >= 3 else None
