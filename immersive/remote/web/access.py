"""Who may do what. One secret gives three tokens, and the lesser ones do not reveal it."""

import hmac
from typing import Literal

import msgspec

Rank = Literal["instructor", "pilot", "viewer"]


class Settings(msgspec.Struct, frozen=True):
    """With no `port`, it tries `usual_port` and then any. `tls` is a PEM with a chain and a key."""

    host: str
    port: int | None
    usual_port: int
    token: str
    tls: str | None
    stun: str | None


def tokens_of(secret: str) -> dict[Rank, str]:
    def lesser(rank: str) -> str:
        return hmac.new(secret.encode(), rank.encode(), "sha256").hexdigest()[:32]

    return {"instructor": secret, "pilot": lesser("pilot"), "viewer": lesser("viewer")}


def rank_of(given: str, tokens: dict[Rank, str]) -> Rank | None:
    raw = given.encode(errors="replace")
    return next(
        (r for r, token in tokens.items() if hmac.compare_digest(raw, token.encode())), None
    )
