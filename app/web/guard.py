"""Who may use the server. Any web page can make a browser call a port on the user's machine."""

import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
HEADERS = [  # for every reply
    ("content-security-policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-cache"),
]


@dataclass
class Guard:
    """Without a token only loopback's own names are served, which defeats DNS rebinding."""

    app: ASGIApp
    token: str | None
    names: frozenset[str] = LOOPBACK_NAMES

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await (self._turn_away(Request(scope)) or self.app)(scope, receive, send)

    def _turn_away(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if origin not in (None, f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if self.token is None:
            known = _name_of(host) in self.names
            return None if known else PlainTextResponse("Use localhost or 127.0.0.1.", 403)
        cookie = f"optimistree-{request.scope['server'][1]}"  # cookies know nothing of ports
        if self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return response
        if self._is_token(request.cookies.get(cookie, "")):
            return None
        return PlainTextResponse("Open the address that the server printed, with its token.", 401)

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), (self.token or "").encode())


def _name_of(host: str) -> str | None:
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == host and "@" not in host else None
