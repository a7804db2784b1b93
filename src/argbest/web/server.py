"""Listen, print the address, and serve until interrupted."""

import contextlib
import logging
import os
import secrets
import socket
import sys

import uvicorn

import argbest as ab
from argbest.web.app import make_app
from argbest.web.repository import open_repository

_USUAL_PORT = 8765
_LEAST_TOKEN = 16


def serve(where: str, host: str, port: int | None, names: list[str]) -> None:
    """The token is random, unless ARGBEST_TOKEN gives one that outlasts a restart."""
    token = os.environ.get("ARGBEST_TOKEN") or secrets.token_urlsafe(24)
    if (
        len(token) < _LEAST_TOKEN
        or not token.replace("-", "").replace("_", "").isalnum()
        or not token.isascii()
    ):
        raise ab.InputError(f"ARGBEST_TOKEN needs {_LEAST_TOKEN} or more letters and digits.")
    repository, listener = open_repository(where), _listen(host, port)
    everywhere = listener.getsockname()[0] in ("0.0.0.0", "::")
    shown = socket.gethostname() if everywhere else f"[{host}]" if ":" in host else host
    app = make_app(repository, token, [name.lower() for name in ("localhost", shown, *names)])
    print(f"http://{shown}:{listener.getsockname()[1]}/?token={token}", flush=True)
    print(
        "Open that address. Whoever has it can change these studies. Ctrl-C stops.", file=sys.stderr
    )
    logging.getLogger("argbest").setLevel(logging.INFO)
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=3)
    with listener, contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, _USUAL_PORT if port is None else port), family=family
        )
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise ab.InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
