"""Who may speak to the server, and how much they may send."""

import hmac
import ipaddress
import re
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from argbest.web.refusals import Refusal

MAX_BODY = 16 * 2**20

_READING = ("GET", "HEAD")
_COOKIE_SECONDS = 30 * 24 * 3600
_FOR_VOTERS = re.compile(r"(?:/api)?/studies/([^/]+)/(?:vote|ballot(?:/\d+/(?:left|right))?)")
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}
_STATIC_HEADERS = _HEADERS | {"cache-control": "max-age=60"}  # Short, so that an upgrade shows.


class Guard:
    """Check the Host, the Origin and the token, and limit the body.

    A Host is `localhost`, an IP address or one of `hosts`: another site can point its own name at
    this machine, but cannot make a browser send ours.
    """

    def __init__(
        self,
        app: ASGIApp,
        token: str,
        hosts: Iterable[str],
        refuse: Callable[[Request, Refusal], Response],
    ) -> None:
        self._app, self._token, self._refuse = app, token, refuse
        self._hosts = {"localhost", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, cookie = Request(scope, receive), None
        is_static = scope["path"].startswith("/static/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in (_STATIC_HEADERS if is_static else _HEADERS).items():
                    headers.setdefault(name, value)
                if cookie:
                    headers.append("set-cookie", cookie)
            await send(message)

        try:
            self._check_place(request)
            if not (is_static or self._is_voter(request)):
                cookie = self._check_token(request)
            body = await _body(request)
        except Refusal as refusal:
            return await self._refuse(request, refusal)(scope, receive, send_with_headers)
        if body is None:
            return None
        waiting: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return await self._app(scope, replay, send_with_headers)

    def _check_place(self, request: Request) -> None:
        host = request.headers.get("host", "")
        if not self._is_ours(host):
            raise Refusal(
                "This server does not answer to that name. Use the address that it printed, or "
                "ask whoever started it to allow the name.",
                "forbidden",
            )
        origin = request.headers.get("origin")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            raise Refusal("This request came from another site, so it was refused.", "forbidden")

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or bool(ipaddress.ip_address(name).version)
        except ValueError:
            return False

    def _is_voter(self, request: Request) -> bool:
        """Tell whether this is a voter's request, with the key to the study that it names."""
        found, key = _FOR_VOTERS.fullmatch(request.scope["path"]), request.query_params.get("key")
        if found and key and not _same(key, voting_key(self._token, found[1])):
            raise Refusal("This link no longer works. Ask the host for a new one.", "token")
        return bool(found and key)

    def _check_token(self, request: Request) -> str | None:
        """Return a cookie to set, if the token came in the address."""
        name = f"argbest-{(request.scope.get('server') or ('', 0))[1]}"
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._is_token(bearer.strip()):
            return None
        if self._is_token(request.query_params.get("token", "")):
            return (
                f"{name}={self._token}; Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
            )
        if not self._is_token(request.cookies.get(name, "")):
            raise Refusal(
                "This needs the server's token, which is new each time it starts. Open the full "
                "address that it printed.",
                "token",
            )
        if request.method not in _READING and "origin" not in request.headers:
            raise Refusal("This request does not say which site it came from.", "forbidden")
        return None

    def _is_token(self, given: str) -> bool:
        return _same(given, self._token)


def voting_key(token: str, study: str) -> str:
    """Return a key that allows only voting, in one study. It tells nothing of the token."""
    return hmac.new(token.encode(), study.encode(errors="replace"), "sha256").hexdigest()[:32]


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


async def _body(request: Request) -> bytes | None:
    """Return the whole body, or None if its sender left midway."""
    large = Refusal(f"That is past the limit of {MAX_BODY >> 20} MB. Use a part of it.", "large")
    if int(request.headers.get("content-length") or 0) > MAX_BODY:
        raise large
    body = bytearray()
    while (message := await request.receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MAX_BODY:
            raise large
        if not message.get("more_body"):
            return bytes(body)
    return None
