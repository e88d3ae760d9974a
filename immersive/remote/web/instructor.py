"""The instructor's orders, from Python."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from immersive.errors import ImmersiveError


class Instructor:
    """A client of a running exercise. Each order returns the status that follows it.

    Args:
        address: the instructor's page, as the simulator printed it.
        token: unless the address has it.
    """

    def __init__(self, address: str, token: str | None = None, timeout_s: float = 70.0) -> None:
        parts = urlsplit(address.strip() if "//" in address else f"http://{address.strip()}")
        self._root, self._timeout_s = f"{parts.scheme}://{parts.netloc}/api", timeout_s
        self._token = token or parse_qs(parts.query).get("token", [""])[0]
        if parts.scheme not in ("http", "https") or not self._token.isalnum():
            raise ImmersiveError("Give the address that the simulator printed, with its token.")

    def status(self) -> dict[str, Any]:
        return json.loads(self._ask("status"))

    def view(self, who: str = "") -> bytes:
        """Return a JPEG of what someone sees, by their name; or of the browser's own display."""
        return self._ask(f"view.jpg?{urlencode({'of': who})}")

    def freeze(self) -> dict[str, Any]:
        return self._order("freeze")

    def resume(self) -> dict[str, Any]:
        return self._order("resume")

    def move(self, who: str, at: Sequence[float], heading: float | None = None) -> dict[str, Any]:
        """`who` is a name or a role. Their picture fades out and in."""
        return self._order("move", who=who, at=list(map(float, at)), heading_deg=heading)

    def date(self, time: str | datetime) -> dict[str, Any]:
        return self._order("date", time=time.isoformat() if isinstance(time, datetime) else time)

    def fault(
        self,
        kind: str,
        who: str | None = None,
        *,
        for_s: float | None = None,
        round_trip_s: float | None = None,
    ) -> dict[str, Any]:
        """`kind` is "lamps", "signal", "camera" or "delay". It is everyone's, unless `who`'s."""
        return self._order("fault", kind=kind, who=who, for_s=for_s, round_trip_s=round_trip_s)

    def mend(self) -> dict[str, Any]:
        return self._order("mend")

    def aids(self, shown: bool) -> dict[str, Any]:
        return self._order("aids", shown=shown)

    def bookmark(self, text: str = "") -> dict[str, Any]:
        return self._order("bookmark", text=text)

    def say(self, text: str) -> dict[str, Any]:
        return self._order("say", text=text)

    def preset(self, name: str) -> dict[str, Any]:
        return self._order("preset", name=name)

    def end(self) -> dict[str, Any]:
        return self._order("end")

    def _order(self, do: str, **keys: Any) -> dict[str, Any]:
        return json.loads(self._ask("orders", json.dumps({"do": do, **keys}).encode()))

    def _ask(self, route: str, body: bytes | None = None) -> bytes:
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import ProxyHandler, Request, build_opener

        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = Request(f"{self._root}/{route}", body, headers)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=self._timeout_s) as answer:
                return answer.read()
        except HTTPError as error:
            with error:
                ours = error.headers.get_content_type() == "application/json"
                raise ImmersiveError(json.load(error).get("error") if ours else error) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            raise ImmersiveError(f"No simulator answers at {self._root[:-4]}: {cause}.") from error
