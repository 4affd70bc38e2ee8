"""Every refusal is `{"detail": "one plain sentence"}`, and reaches the client."""

import asyncio
from contextlib import suppress

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

_LINGER_SECONDS = 10


class Refusal(BaseModel):
    detail: str


def explain_refusals(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> JSONResponse:
        closes = request.method == "POST" and request.headers.get("connection") == "close"
        kind = _LingeringResponse if closes else JSONResponse
        return kind({"detail": error.detail}, error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    async def refuse_option(request: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"`{fault['loc'][-1]}`: {fault['msg']}." for fault in error.errors())
        return await refuse(request, HTTPException(422, " ".join(faults)))


class _LingeringResponse(JSONResponse):
    """Answers at once, but lets the upload run out before the connection closes.

    Otherwise a client that is still sending sees a reset, and never the reason.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **start})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while (await receive()).get("more_body"):
                    pass
        await send({"type": "http.response.body"})
