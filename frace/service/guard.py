"""What every request passes first: its host, token, origin and size."""

import base64
import hashlib
import re
import secrets
from importlib.resources import files

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from frace.service import limits

POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": POLICY,
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}
# They are joined into one script, so each can use the names of the others.
SCRIPTS = ("calls.js", "text.js", "controls.js", "curve.js", "findings.js", "race.js", "launch.js", "page.js")
CHALLENGE = {"www-authenticate": "Bearer"}


class Guard:
    """`hosts` are the names under which the service may be called; None allows any."""

    def __init__(self, app: ASGIApp, token: str, hosts: set[str] | None):
        self._app, self._token, self._hosts = app, token.encode(), hosts
        self._page, self._page_headers = _page()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope, receive)
        try:
            admitted = self._answer(request) or await _body(request)
        except ClientDisconnect:
            return
        if isinstance(admitted, Response):
            await admitted(scope, receive, send_with_headers)
            return
        unread = [{"type": "http.request", "body": admitted}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        # Routed before it is decoded, so that a %2F in a race's name is no separator.
        undecoded = {**scope, "path": scope["raw_path"].decode("latin-1")}
        await self._app(undecoded, receive_again, send_with_headers)

    def _answer(self, request: Request) -> Response | None:
        """The answer to a request that goes no further."""
        headers = request.headers
        host = headers.get("host", "").lower()
        if self._hosts is not None and re.sub(r":\d+$", "", host).strip("[]") not in self._hosts:
            return _refusal(403, "This service answers only as localhost, or under its own address.")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        known = scheme.lower() == "bearer" and secrets.compare_digest(token.strip().encode(), self._token)
        if request.scope["path"] == "/" and request.method == "GET":
            # A browser cannot send the token before it has the page, so the page is the 401's body.
            return HTMLResponse(self._page, 200 if known else 401, self._page_headers | CHALLENGE)
        if not known:
            return _refusal(401, "Send the service's token, as Authorization: Bearer TOKEN.", CHALLENGE)
        origin = headers.get("origin", f"://{host}").lower().partition("://")[2]
        if origin != host and headers.get("sec-fetch-site") != "same-origin":  # a proxy may change the host
            return _refusal(403, "Pages of other sites may not call this service.")
        return None


async def _body(request: Request) -> bytes | Response:
    # The server discards the rest. Closing the connection instead could cost the client this answer.
    too_large = _refusal(413, f"A body may have {limits.BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limits.BODY_BYTES:
        return too_large
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > limits.BODY_BYTES:
            return too_large
    return body


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)


def _page() -> tuple[str, dict[str, str]]:
    """The page as one document, which holds no data, and a policy that lets only its own script run."""
    html, style, *scripts = (
        files("frace.service").joinpath("page", name).read_text("utf-8")
        for name in ("page.html", "page.css", *SCRIPTS)
    )
    script = "\n".join(scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{POLICY}; script-src 'sha256-{digest}'; connect-src 'self'; frame-src blob:"
    html = html.replace("<style></style>", f"<style>{style}</style>")
    html = html.replace("<script></script>", f'<script type="module">{script}</script>')
    return html, {"content-security-policy": policy}
