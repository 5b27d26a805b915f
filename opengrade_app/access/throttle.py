"""Slows an address that keeps sending wrong keys. A valid key never passes through here."""

import asyncio
import time
from collections import Counter

from opengrade_app import limits
from opengrade_app.errors import Throttled

_PAUSE_SECONDS = 1


class WrongKeyThrottle:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._since = time.monotonic()

    async def count(self, address: str) -> None:
        if time.monotonic() - self._since > 60:
            self._counts.clear()
            self._since = time.monotonic()
        self._counts[address] += 1
        if self._counts[address] > limits.WRONG_KEYS_A_MINUTE:
            await asyncio.sleep(_PAUSE_SECONDS)
            raise Throttled("Too many wrong keys came from this address. A valid key still works.")
