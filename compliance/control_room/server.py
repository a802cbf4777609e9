"""The web server, as a process. It reads states from the service's pipe, and ends when that does."""

import binascii
import hashlib
import hmac
import os
import pickle
import socket
import sys
import threading
import time
from base64 import b64decode
from contextlib import suppress
from typing import IO, Final
from urllib.parse import urlsplit

import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from compliance.control_room.listening import Listening
from compliance.screen import Page, render_page
from compliance.screen.plan import DrawnPlan
from safecore import Building, compile_site

_FAREWELL_S: Final = 0.8  # Long enough for each open page to ask once more.
_NICENESS: Final = 5
_HEADERS: Final = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Board:
    """The latest state. It says that it is not live once the service has been silent for too long."""

    def __init__(self) -> None:
        starting = _tagged({"live": False, "problem": "the service is starting"})
        self._posted = 0.0, starting, starting  # Until when it holds, the state, and the same as not live.
        self._asked = self._stopped = False

    def post(self, described: bytes) -> None:
        state = orjson.loads(described)
        self._stopped = not state["live"]
        silent = state | {"live": False, "problem": state["problem"] or "the service has gone silent"}
        self._posted = time.monotonic() + state["valid_for_s"], _tagged(state), _tagged(silent)

    @property
    def has_last_news(self) -> bool:
        """Whether a page may be open that has yet to hear why the service ended."""
        return self._asked and self._stopped

    def latest(self) -> tuple[bytes, str]:
        self._asked = True
        until_s, fresh, stale = self._posted
        return fresh if time.monotonic() < until_s else stale


def _tagged(state: object) -> tuple[bytes, str]:
    body = orjson.dumps(state)
    return body, f'"{hashlib.sha256(body).hexdigest()[:24]}"'


def control_page(building: Building) -> Page:
    plan = DrawnPlan(compile_site(building)).data()
    return render_page("control_room", ("lists.js", "room.js"), plan, "'self'", building=building.name)


def make_app(page: Page, board: Board, listening: Listening) -> ASGIApp:
    html, page_headers = (
        page.html.encode(),
        {"Content-Security-Policy": f"{page.policy}; frame-ancestors 'none'"},
    )

    # By this an open page notices that the service has been started again with another building.
    state_headers = _HEADERS | {"X-Page": hashlib.sha256(html).hexdigest()[:16]}
    html = html.replace(b"<body>", f'<body data-page="{state_headers["X-Page"]}">'.encode(), 1)

    async def show_page(request: Request) -> Response:
        return Response(html, media_type="text/html", headers=_HEADERS | page_headers)

    async def show_state(request: Request) -> Response:
        body, tag = board.latest()
        if request.headers.get("If-None-Match") == tag:
            return Response(status_code=304, headers=state_headers | {"ETag": tag})
        return Response(body, media_type="application/json", headers=state_headers | {"ETag": tag})

    routes = Starlette(routes=[Route("/", show_page), Route("/state.json", show_state)])

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        await (_refusal(Headers(scope=scope), listening) or routes)(scope, receive, send)

    return guarded


def _refusal(headers: Headers, listening: Listening) -> Response | None:
    if not _is_known_host(headers.get("Host", ""), listening.names):
        return PlainTextResponse("This page is not served under that host name.\n", 400, _HEADERS)
    if listening.token and not hmac.compare_digest(_offered_token(headers), listening.token.encode()):
        challenge = {"WWW-Authenticate": 'Basic realm="safecore control room"'}
        return PlainTextResponse(
            "Give the token as the password, with any name.\n", 401, _HEADERS | challenge
        )
    return None


def _is_known_host(header: str, names: tuple[str, ...]) -> bool:
    """Another site can point its own name at this address, and its script could then read the page."""
    try:
        parts = urlsplit(f"//{header}")
    except ValueError:
        return False
    host = parts.hostname or ""
    is_plain = parts.netloc == header and "@" not in header
    return is_plain and (host in names or f"*.{host.partition('.')[2]}" in names)


def _offered_token(headers: Headers) -> bytes:
    scheme, _, value = headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(binascii.Error, ValueError):
            return b64decode(value).partition(b":")[2]
    return value.encode() if scheme.lower() == "bearer" else b""


class _Feed(threading.Thread):
    """Reads the pipe from the start, so that the service never waits while the page is made."""

    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self.board = Board()

    def run(self) -> None:
        try:
            while True:
                self.board.post(pickle.load(self._pipe))
        except (EOFError, pickle.UnpicklingError):
            if self.board.has_last_news:  # After a crash it goes at once, as the next service may be near.
                time.sleep(_FAREWELL_S)
        finally:
            os._exit(0)  # No stalled page may keep the address from the next service.


def main(descriptor: int) -> None:
    os.nice(_NICENESS)  # On a busy machine, guidance comes first.
    try:
        building, listening = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        return
    feed = _Feed(sys.stdin.buffer)
    feed.start()
    config = uvicorn.Config(
        make_app(control_page(building), feed.board, listening),
        ssl_certfile=listening.cert,
        ssl_keyfile=listening.key,
        log_level="critical",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])
    os._exit(0)  # The feed is still in a read of standard input, which an orderly exit would wait for.


if __name__ == "__main__":
    main(int(sys.argv[1]))
