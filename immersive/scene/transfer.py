"""One file over HTTP, through dropped connections and across runs."""

import re
import shutil
import socket
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path

from immersive.errors import ImmersiveError

# Called with the file's name, the bytes that are here, and the total if the server gave one.
Progress = Callable[[str, int, int | None], None]

MAX_BYTES = 1_000_000_000  # Several times the largest site.
TIMEOUT_S = 30.0
RETRY_WAITS_S = (1.0, 2.0, 4.0)
_SPARE_DISK_BYTES = 50_000_000
_CHUNK_BYTES = 1 << 18
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--)", re.IGNORECASE)


class _SetbackError(Exception):
    """A failure that another try may get past."""


class Transfer:
    """The download of `url` to `path`. Until it is whole, it lies beside `path` as .part."""

    def __init__(self, url: str, path: Path, progress: Progress) -> None:
        self._url, self._path, self._progress = url, path, progress
        self._part = path.with_name(f"{path.name}.part")
        # The ETag or date of the version that .part is the start of.
        self._version = path.with_name(f"{path.name}.version")

    def run(self) -> None:
        """Download what is missing. Tries that get further than any before are free."""
        furthest, waits_s = self._bytes_here(), iter(RETRY_WAITS_S)
        while True:
            try:
                self._attempt()
                break
            except _SetbackError as setback:
                if self._bytes_here() > furthest:
                    furthest, waits_s = self._bytes_here(), iter(RETRY_WAITS_S)
                if (wait_s := next(waits_s, None)) is None:
                    raise self._failure(
                        f"{setback}. Run the command again to go on, or use --mirror"
                    ) from None
                time.sleep(wait_s)
        self._part.replace(self._path)
        self._version.unlink(missing_ok=True)

    def _bytes_here(self) -> int:
        return self._part.stat().st_size if self._part.exists() else 0

    def _failure(self, reason: str) -> ImmersiveError:
        return ImmersiveError(f"Cannot download {self._url}: {reason}.")

    def _attempt(self) -> None:
        version = self._version.read_text("latin-1") if self._version.exists() else ""
        # Without a version to name, the two halves might come from different files.
        start = self._bytes_here() if version else 0
        with self._open(
            {"Range": f"bytes={start}-", "If-Range": version} if start else {}
        ) as reply:
            start, total = self._extent(reply, start)
            self._check_size(total or start)
            self._check_room(start, total or start)
            chunk = _read(reply)
            if reply.headers.get_content_type() == "text/html" or (
                start == 0 and _WEB_PAGE.match(chunk)
            ):
                raise self._failure(
                    "a web page came instead of the data. The file may have moved, or the "
                    "network may want a sign-in. Open the address in a browser, or use --mirror"
                )
            with self._part.open("ab" if start else "wb") as file:
                if start == 0:
                    self._version.write_text(_version_of(reply), "latin-1")
                while chunk:
                    file.write(chunk)
                    self._progress(self._path.name, file.tell(), total)
                    if total is None:
                        if file.tell() > MAX_BYTES:
                            break  # Windows removes no open file.
                        self._check_room(file.tell(), file.tell())
                    chunk = _read(reply)
        if total is None:
            self._check_size(self._bytes_here())
        elif self._bytes_here() != total:
            raise _SetbackError(f"it stopped at {self._bytes_here():,} of {total:,} bytes")

    def _open(self, headers: dict[str, str]) -> HTTPResponse:
        request = urllib.request.Request(self._url, headers={"User-Agent": "immersive", **headers})
        try:
            return urllib.request.urlopen(request, timeout=TIMEOUT_S)
        except urllib.error.HTTPError as error:
            error.close()
            answer = f"the server answered {error.code} {error.reason}".strip().splitlines()[0]
            if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                self._part.unlink(missing_ok=True)
            elif error.code < 500 and error.code not in (408, 429):
                raise self._failure(f"{answer}. If the file has moved, use --mirror") from None
            raise _SetbackError(answer) from None
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise self._failure(
                    f"its certificate is not trusted ({cause.verify_message}). "
                    "Behind a company proxy, name its certificates in SSL_CERT_FILE"
                ) from None
            if isinstance(cause, socket.gaierror):
                cause = "the host was not found; is this machine online?"
            raise _SetbackError(f"no connection ({cause})") from None

    def _extent(self, reply: HTTPResponse, start: int) -> tuple[int, int | None]:
        """Return where in the file the reply begins, and the file's size if it is given."""
        if reply.status != HTTPStatus.PARTIAL_CONTENT:
            return 0, reply.length  # The file has changed, or the server knows no ranges.
        extent = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", reply.headers.get("Content-Range", ""))
        # Some servers obey Range and ignore If-Range.
        changed = start > 0 and _version_of(reply) not in ("", self._version.read_text("latin-1"))
        if extent is None or int(extent[1]) != start or changed:
            self._part.unlink(missing_ok=True)
            raise _SetbackError("the server sent another part than was asked for")
        return start, int(extent[2])

    def _check_size(self, total_bytes: int) -> None:
        if total_bytes > MAX_BYTES:
            self._part.unlink(missing_ok=True)
            raise self._failure(
                f"it is over the limit of {MAX_BYTES / 1e6:,.0f} MB, so it is not this DEM. "
                "Check the address or --mirror"
            )

    def _check_room(self, here_bytes: int, total_bytes: int) -> None:
        needed_bytes = total_bytes - here_bytes + _SPARE_DISK_BYTES
        if (free_bytes := shutil.disk_usage(self._path.parent).free) < needed_bytes:
            raise self._failure(
                f"it needs {needed_bytes / 1e6:,.0f} MB free in {self._path.parent}, which has "
                f"{free_bytes / 1e6:,.0f} MB. Make room, or set IMMERSIVE_DATA to another folder"
            )


def _read(reply: HTTPResponse) -> bytes:
    try:
        return reply.read1(_CHUNK_BYTES)
    except (OSError, HTTPException) as error:
        raise _SetbackError(f"the connection broke ({error})") from None


def _version_of(reply: HTTPResponse) -> str:
    etag = reply.headers.get("ETag", "")
    # If-Range takes no weak tags.
    return etag if etag.startswith('"') else reply.headers.get("Last-Modified", "")
