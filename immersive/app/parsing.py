"""Numbers as people type or paste them."""

import math
import re
from urllib.parse import urlsplit

from immersive.errors import ImmersiveError

_MAX_CHARACTERS = 200
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PLACE = re.compile(
    rf"({_NUMBER})\s*([NS]?)(?:[,\s]+|(?<=[NS]))({_NUMBER})\s*([EW]?)(?:[,\s]+({_NUMBER})\s*m?)?",
    re.IGNORECASE,
)


def parse_numbers(text: str, what: str, form: str) -> tuple[float, ...]:
    """Return as many numbers as `form`, such as "AZ,EL", has names."""
    words = re.split(r"\s*,\s*|\s+", _tidy(text))
    if len(words) == len(form.split(",")) and all(re.fullmatch(_NUMBER, word) for word in words):
        numbers = tuple(map(float, words))
        if all(map(math.isfinite, numbers)):
            return numbers
    raise _refusal(text, what, form)


def parse_place(text: str, what: str, third: str = "") -> tuple[float, ...]:
    """Return latitude and east longitude from "-89.4,222" or "89.4°S 138°W", then any `third`."""
    found = _PLACE.fullmatch(_tidy(text))
    numbers = [] if found is None else [float(word) for word in found.groups()[::2] if word]
    if found is None or (found[5] and not third) or not all(map(math.isfinite, numbers)):
        raise _refusal(text, what, f"LAT,LON[,{third}]" if third else "LAT,LON")
    angles = []
    for number, side in (found[1], found[2].upper()), (found[3], found[4].upper()):
        if side and number.startswith("-"):
            raise ImmersiveError(f"{what} {text!r} has both a minus sign and {side}. Give one.")
        angles.append(-float(number) if side in ("S", "W") else float(number))
    return (*angles, float(found[5])) if found[5] else tuple(angles)


def parse_model(text: str) -> tuple[str, tuple[float, ...], float]:
    """Return the name, the place and the heading from "rover@-89.4,222,90"."""
    name, _, place = text.rpartition("@")
    if not name.strip():
        raise ImmersiveError(
            f"--model {text[:60]!r} is not NAME@LAT,LON[,HEADING], such as rover@-89.46,222.7,90."
        )
    numbers = parse_place(place, "--model's place", third="HEADING")
    return name.strip(), numbers[:2], numbers[2] if numbers[2:] else 0.0


def parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})\s*[xX×*,]\s*(\d{1,9})", text.strip())
    if found is None:
        raise ImmersiveError(f"--size {text!r} is not WIDTHxHEIGHT in pixels, such as 1280x720.")
    return int(found[1]), int(found[2])


def _tidy(text: str) -> str:
    if len(text) > _MAX_CHARACTERS:
        return ""
    text = re.sub("[−–]", "-", text).replace("°", " ").replace("º", " ").strip().strip("()[]")
    # Where semicolons part the numbers, commas are decimal marks.
    return (text.replace(",", ".").replace(";", ",") if ";" in text else text).strip()


def _refusal(text: str, what: str, form: str) -> ImmersiveError:
    return ImmersiveError(f"{what} {text[:60]!r} is not {form}. Write decimals with a point.")


def parse_address(text: str, what: str, usual_port: int) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{text.strip().removeprefix('tcp://')}")
        if parts.hostname and not parts.path and parts.port != 0:
            return parts.hostname, parts.port or usual_port
    except ValueError:
        pass
    raise ImmersiveError(f"{what} {text!r} is not an address. Give HOST, or HOST:PORT.")
