"""Radio stations, as a scene file holds them. The defaults are plausible, and no real system's."""

from typing import Annotated

import msgspec
from msgspec import Meta

from immersive.scene.fixtures import Place

MAX_TOWERS = 256
_Frequency = Annotated[float, Meta(ge=1.0, le=3e5)]
_Power = Annotated[float, Meta(ge=1e-6, le=1e6)]
_Decibels = Annotated[float, Meta(ge=-300.0, le=300.0)]


class Radio(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A link's weaker direction. `gain_dbi` is the station's, and `user_gain_dbi` the rover's."""

    frequency_mhz: _Frequency = 2400.0
    power_w: _Power = 1.0
    gain_dbi: _Decibels = 8.0
    user_gain_dbi: _Decibels = 3.0
    loss_db: _Decibels = 3.0
    sensitivity_dbm: _Decibels = -95.0


class RelayRadio(Radio, frozen=True):
    frequency_mhz: _Frequency = 2200.0
    power_w: _Power = 20.0
    gain_dbi: _Decibels = 30.0
    user_gain_dbi: _Decibels = 12.0
    sensitivity_dbm: _Decibels = -125.0


class EarthRadio(RelayRadio, frozen=True):
    """Unless it is `used`, the Earth does not count for contact."""

    gain_dbi: _Decibels = 50.0
    used: bool = True


class Tower(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    at: Place
    height_m: Annotated[float, Meta(ge=0.0, le=1e4)] = 10.0
    name: str = ""
    radio: Radio = Radio()
