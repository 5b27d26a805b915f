"""Finds a model's rates. It needs no database, so ingest processes can use it."""

import functools
import re
from collections.abc import Mapping
from datetime import datetime

from opengrade_app.prices.catalogue import provider_at, rates_for
from opengrade_app.prices.rates import Rates

_RELEASE_DATE = re.compile(r"[-@](?:\d{4}-\d\d-\d\d|\d{8})$")


class PriceList:
    def __init__(self, overrides: Mapping[str, Rates]) -> None:
        """The names are in lower case. One that ends in `*` stands for all that begin with it."""
        self._overrides = overrides
        self._stems = sorted((name[:-1] for name in overrides if name[-1] == "*"), key=len)[::-1]
        self.own_rates = functools.lru_cache(maxsize=256)(self._find_own)

    def rates(
        self, model: str, provider: str | None, address: str | None, at: datetime, input_tokens: int
    ) -> Rates | None:
        if self._overrides and (own := self.own_rates(model)):
            return own
        # OpenAI's client is also how other sellers, and people's own machines, are called.
        if address and (provider or "openai").lower() == "openai":
            provider = provider_at(address if "://" in address else f"https://{address}", model)
        return rates_for(model, provider, at=at, input_tokens=input_tokens)

    def _find_own(self, model: str) -> Rates | None:
        """By the whole name, then without its provider or date, then by the longest beginning."""
        whole = model.strip().lower()
        names = (whole, whole.rpartition("/")[2])
        candidates = [*names, *(_RELEASE_DATE.sub("", name) for name in names)]
        candidates += (
            f"{stem}*" for stem in self._stems for name in names if name.startswith(stem)
        )
        return next((self._overrides[name] for name in candidates if name in self._overrides), None)
