"""What the viewer and the control room share: the plan, its camera, and how a page is put together."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import orjson

from compliance.document.render import printable, templates

_DATA_ELEMENT: Final = '<script id="data" type="application/json">'
_SHARED: Final = ("text.js", "plan.js", "camera.js", "ink.js", "scene.js", "gestures.js")


@dataclass(frozen=True, slots=True)
class Page:
    html: str
    policy: str  # Its Content-Security-Policy, which lets only its own script run.


def packed(value: object) -> orjson.Fragment:
    """A part of a page's data, already as JSON, in which form it takes a fraction of the memory."""
    return orjson.Fragment(bytes(memoryview(orjson.dumps(value))))  # The copy drops orjson's spare room.


def render_page(folder: str, scripts: Sequence[str], data: object, connect: str, **fields: object) -> Page:
    """One file with everything in it, from `page.html` and the scripts in a folder of this package's parent.

    `connect` is where its script may fetch from, in the words of a Content-Security-Policy.
    """
    here = Path(__file__).parent
    paths = [*(here / name for name in _SHARED), *(here.parent / folder / name for name in scripts)]
    script = "\n".join(path.read_text("utf-8") for path in paths)
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
        f"connect-src {connect}; script-src 'sha256-{digest}'"
    )
    page = templates().get_template(f"{folder}/page.html").render(script=script, policy=policy, **fields)
    # The data may be tens of megabytes, so it goes in last, and is copied once.
    before, opening, after = printable(page).partition(_DATA_ELEMENT)
    text = printable(orjson.dumps(data).replace(b"<", b"\\u003c").decode())  # No name can end its element.
    return Page("".join((before, opening, text, after)), policy)
