"""A viser server that only its own page can reach.

A browser lets any site open a websocket to this machine, and any site can point a name of its own at 127.0.0.1.
"""

import re
from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from unittest import mock

import viser
import websockets.asyncio.server
from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from pipeline import BuildError

HOST = "127.0.0.1"

_THIS_MACHINE = r"(?:127\.0\.0\.1|localhost)"


class PrivateServer(viser.ViserServer):
    def __init__(self, port: int) -> None:
        serve = websockets.asyncio.server.serve

        def serve_privately(*arguments: Any, process_request: Callable[..., Any], **options: Any) -> Any:
            return serve(*arguments, process_request=_guarded(process_request), **options)

        # viser has no setting for this. It is listening by the time that it returns.
        with mock.patch.object(websockets.asyncio.server, "serve", side_effect=serve_privately) as patched:
            super().__init__(HOST, port, label="worldbake", verbose=False)
        if not patched.called:
            self.stop()
            raise BuildError(f"serve cannot keep other sites out with viser {viser.__version__}. Install viser 1.1.")

    def request_share_url(self, *arguments: Any, **options: Any) -> None:
        """With the button hidden, viser would still open a public tunnel for any page that sent the request."""


def _guarded(answer: Callable[[ServerConnection, Request], Response | None]) -> Callable[..., Response | None]:
    def guard(connection: ServerConnection, request: Request) -> Response | None:
        if not _is_own(request):
            return connection.respond(HTTPStatus.FORBIDDEN, "worldbake serves only its own page.\n")
        if response := answer(connection, request):
            response.headers["X-Frame-Options"] = "DENY"  # or another site could lead a user to click on it
        return response

    return guard


def _is_own(request: Request) -> bool:
    """The port is the one asked for, which a tunnel may have changed. Only a browser sends an origin, and it must."""
    host = re.fullmatch(rf"{_THIS_MACHINE}(:\d+|)", ",".join(request.headers.get_all("Host")))
    origins = request.headers.get_all("Origin")
    return host is not None and all(re.fullmatch(f"http://{_THIS_MACHINE}{host[1]}", each) for each in origins)
