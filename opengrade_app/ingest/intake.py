"""Reads request bodies into bounded memory, and turns requests away when there is no room."""

import asyncio
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from opengrade_app import limits
from opengrade_app.errors import Busy, Invalid, TooLarge, Unsupported

# zlib tells gzip from deflate by the first bytes.
_GZIP_OR_DEFLATE = 32 + zlib.MAX_WBITS
_INFLATE_STEP = 256 * limits.KIB
_OVERLOADED = "The server is taking in all it can. Send the spans again in a moment."


class Intake:
    """Counts the requests and bytes in flight. It belongs to one event loop, so needs no lock."""

    def __init__(self) -> None:
        self._requests = 0
        self._bytes = 0

    @asynccontextmanager
    async def receive(self, chunks: AsyncIterator[bytes], encoding: str) -> AsyncIterator[bytes]:
        """Give the decompressed body, and count it as in flight until the block ends."""
        if encoding in ("gzip", "x-gzip", "deflate"):
            chunks = _inflate(chunks)
        elif encoding not in ("", "identity"):
            raise Unsupported(f"Content-Encoding can be gzip or deflate, not '{encoding}'.")
        if self._requests >= limits.INGEST_REQUESTS_IN_FLIGHT:
            raise Busy(_OVERLOADED)
        self._requests += 1
        size = 0
        try:
            parts = []
            async with asyncio.timeout(limits.INGEST_UPLOAD_SECONDS):
                async for chunk in chunks:
                    size += len(chunk)
                    self._bytes += len(chunk)
                    self._check_room(size)
                    parts.append(chunk)
            body = b"".join(parts)
            parts.clear()
            yield body
        except TimeoutError:
            raise Busy(
                f"The body took over {limits.INGEST_UPLOAD_SECONDS} seconds to arrive."
            ) from None
        finally:
            self._requests -= 1
            self._bytes -= size

    def _check_room(self, size: int) -> None:
        if size > limits.BODY_BYTES:
            raise TooLarge(
                f"A request can hold {limits.BODY_BYTES // limits.MIB} MiB, after decompression "
                "too. Send smaller batches."
            )
        if self._bytes > limits.INGEST_BYTES_IN_FLIGHT:
            raise Busy(_OVERLOADED)


async def _inflate(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """In small steps, so that neither memory nor the event loop depends on how far it expands."""
    inflater = None
    async for chunk in chunks:
        while chunk:
            # A gzip file can be several, one after another.
            if inflater is None or inflater.eof:
                inflater = zlib.decompressobj(_GZIP_OR_DEFLATE)
            try:
                yield inflater.decompress(chunk, _INFLATE_STEP)
            except zlib.error:
                raise Invalid("The body is not compressed as Content-Encoding says.") from None
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            await asyncio.sleep(0)
    if inflater and not inflater.eof:
        raise Invalid("The compressed body is cut short.")
