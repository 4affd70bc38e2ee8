"""Photos out of a multipart body, one at a time, as it streams in.

Starlette's own form reader would take the whole body first, and spool it to disk.
"""

import asyncio
import io
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect

from riceleaf.web.limits import MB, Limits

FIELD = "photos"
_HOW = f"Send photos as multipart/form-data, in the field `{FIELD}`."


@dataclass(frozen=True)
class Upload:
    """One file of a request, held in memory."""

    name: str | None
    content: bytes


async def read_uploads(request: Request, limits: Limits) -> AsyncIterator[Upload]:
    """Yield each photo. The body is read no further until the caller asks for the next."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or not options.get(b"boundary"):
        raise HTTPException(415, _HOW)
    _check_length(int(request.headers.get("content-length", 0)), limits)
    chunks = request.stream()
    try:
        form = _Form(options[b"boundary"], limits)
        while not form.ended:
            async with asyncio.timeout(limits.photo_seconds):
                while not (form.ready or form.ended):
                    form.write(await anext(chunks))
            while form.ready:
                yield form.ready.popleft()
    except (StopAsyncIteration, ClientDisconnect, FormParserError) as error:
        raise HTTPException(400, f"The body is cut off or malformed. {_HOW}") from error
    except TimeoutError as error:
        raise HTTPException(
            408, f"The upload is too slow; the limit is {limits.photo_seconds:g} seconds a photo."
        ) from error
    if not form.count:
        raise HTTPException(422, f"The request holds no photo. {_HOW}")


def _check_length(length: int, limits: Limits) -> None:
    if length > limits.request_bytes:
        raise HTTPException(
            413, f"The request is too large; the limit is {limits.request_bytes / MB:g} MB."
        )


class _Form:
    """Turns the parser's events into whole photos."""

    def __init__(self, boundary: bytes, limits: Limits) -> None:
        self.ready: deque[Upload] = deque()
        self.count = 0
        self.ended = False
        self._limits = limits
        self._length = 0
        self._headers: list[tuple[bytearray, bytearray]] = []
        self._name: str | None = None
        self._content = io.BytesIO()
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_begin": lambda: self._headers.append((bytearray(), bytearray())),
                "on_header_field": lambda data, a, b: self._headers[-1][0].extend(data[a:b]),
                "on_header_value": lambda data, a, b: self._headers[-1][1].extend(data[a:b]),
                "on_headers_finished": self._begin_photo,
                "on_part_data": self._extend_photo,
                "on_part_end": self._end_photo,
                "on_end": self._end,
            },
        )

    def write(self, chunk: bytes) -> None:
        self._length += len(chunk)
        _check_length(self._length, self._limits)
        self._parser.write(chunk)

    def _begin_photo(self) -> None:
        headers = {bytes(name).lower(): bytes(value) for name, value in self._headers}
        self._headers.clear()
        _, options = parse_options_header(headers.get(b"content-disposition"))
        if (field := options.get(b"name", b"").decode(errors="replace")) != FIELD:
            raise HTTPException(
                422, f"There is no field `{field}`. {_HOW} Options go in the query string."
            )
        self.count += 1
        if self.count > self._limits.photos:
            raise HTTPException(
                413, f"Too many photos; the limit is {self._limits.photos} a request."
            )
        self._name = options.get(b"filename", b"").decode(errors="replace") or None

    def _extend_photo(self, data: bytes, start: int, end: int) -> None:
        self._content.write(data[start:end])
        if self._content.tell() > self._limits.photo_bytes:
            limit = f"{self._limits.photo_bytes / MB:g} MB a photo"
            raise HTTPException(413, f"Photo {self.count} is too large; the limit is {limit}.")

    def _end_photo(self) -> None:
        self.ready.append(Upload(self._name, self._content.getvalue()))
        self._content = io.BytesIO()

    def _end(self) -> None:
        self.ended = True
