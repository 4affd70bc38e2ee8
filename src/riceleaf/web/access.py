"""Who may use a server, and the log of who did. Each is ASGI middleware."""

import base64
import ipaddress
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from riceleaf.core.errors import UsageError
from riceleaf.core.progress import note
from riceleaf.web.refusals import refusal

TOKEN_VARIABLE = "RICELEAF_TOKEN"
_DEFAULT_PORTS = {"http": 80, "https": 443}


class LocalOnly:
    """Keeps other sites' pages from using a server through the browser of someone who runs it.

    Such a page can send requests to loopback, or point its own name there to read the answers.
    `hosts` are the server's other names, as behind a reverse proxy. `origins` are the sites whose
    pages are allowed, from `parse_origin`.
    """

    def __init__(
        self, app: ASGIApp, hosts: Collection[str] = (), origins: Collection[str] = ()
    ) -> None:
        self._app, self._origins = app, origins
        self._hosts = {_host_name(host) for host in hosts}
        if "" in self._hosts or any("*" in host for host in hosts):
            raise UsageError("--allow-host takes one name, such as rice.example.org.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        cause = self._objection(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal(scope, 403, cause) if cause else self._app)(scope, receive, send)

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not (is_loopback(_host_name(host)) or _host_name(host) in self._hosts):
            return (
                "This server does not answer to that host name. Behind a reverse proxy, start "
                "`riceleaf serve` with --allow-host NAME."
            )
        site = headers.get("sec-fetch-site")  # browsers set it, and pages cannot
        if origin is None:
            followed_link = headers.get("sec-fetch-dest") == "document"
            allowed = site in (None, "none", "same-origin") or followed_link
        else:
            allowed = (
                site == "same-origin"
                or origin.partition("://")[2] == host
                or _host_name(origin) in self._hosts
                or origin in self._origins
                or "*" in self._origins
            )
        if allowed:
            return None
        return (
            "Pages of other sites may not use this server. To allow one, start `riceleaf serve` "
            "with --allow-origin ORIGIN."
        )


class RequireToken:
    """Asks for a token on everything under `/v1/` but the health check.

    A program sends it as a bearer token. A browser prompts for it, as a password.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = route_path(scope) if scope["type"] == "http" else ""
        guarded = path.startswith("/v1/") and path != "/v1/health"
        if not guarded or secrets.compare_digest(_offered(Headers(scope=scope)), self._token):
            return await self._app(scope, receive, send)
        how = "Send it as `Authorization: Bearer TOKEN`, or in a browser enter it as the password."
        response = refusal(scope, 401, f"This server needs its token. {how}")
        for challenge in ("Bearer", 'Basic realm="riceleaf", charset="UTF-8"'):
            response.headers.append("WWW-Authenticate", challenge)
        return await response(scope, receive, send)


class AccessLog:
    """Writes a line to standard error for each request.

    It logs the route, as the full address could hold a photo's name or a token. The fixed `paths`
    are logged even if a request is refused before it reaches a route.
    """

    def __init__(self, app: ASGIApp, paths: Collection[str] = ()) -> None:
        self._app, self._paths = app, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def logging_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                now = datetime.now().astimezone().isoformat(timespec="seconds")
                client = (scope.get("client") or "-")[0]
                route = getattr(scope.get("route"), "path", "-")
                path = scope["path"] if scope["path"] in self._paths else route
                taken_ms = 1000 * (time.perf_counter() - start)
                note(
                    f"{now} {client} {scope['method']} {path} {message['status']} {taken_ms:.0f}ms"
                )
            await send(message)

        await self._app(scope, receive, logging_send)


def parse_origin(text: str) -> str:
    """Write an origin as browsers send it, so that the two compare equal. `*` is every site."""
    if text == "*":
        return text
    with suppress(ValueError):
        parts = urlsplit(text.lower())
        if parts.scheme and parts.hostname and parts.path in ("", "/") and "*" not in text:
            usual = parts.port is not None and parts.port == _DEFAULT_PORTS.get(parts.scheme)
            return f"{parts.scheme}://{parts.netloc.rpartition(':')[0] if usual else parts.netloc}"
    raise UsageError(f"--allow-origin takes a site such as https://app.example.org, not {text!r}.")


def is_loopback(name: str) -> bool:
    """Whether a host name or an IP address always means this computer."""
    with suppress(ValueError):
        return ipaddress.ip_address(name).is_loopback
    return name == "localhost" or name.endswith(".localhost")


def route_path(scope: Scope) -> str:
    """A request's path, without the prefix that the application is mounted under."""
    path: str = scope["path"]
    root = scope.get("root_path", "")
    return path.removeprefix(root) if path.startswith(f"{root}/") else path


def _host_name(address: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        return (parts.hostname or "").removesuffix(".")
    return ""


def _offered(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode("latin-1")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return b""
