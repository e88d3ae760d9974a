"""Each page as one file, so that none of it is served without a token, or from outside."""

import base64
import hashlib
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("pages")


@cache
def page_named(name: str) -> tuple[str, str]:
    """Return its HTML, and the policy that lets only its own script and style run."""

    def joined(suffix: str) -> tuple[str, str]:
        text = "".join(
            (_FOLDER / f"{stem}{suffix}").read_text("utf-8") for stem in ("common", name)
        )
        return text, f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    (style, style_hash), (script, script_hash) = joined(".css"), joined(".js")
    html = (_FOLDER / f"{name}.html").read_text("utf-8")
    html = html.replace("<style></style>", f"<style>{style}</style>")
    policy = (
        f"default-src 'none'; script-src {script_hash}; style-src {style_hash}; "
        "connect-src 'self'; img-src blob: data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    )
    return html.replace("<script></script>", f"<script>{script}</script>"), policy
