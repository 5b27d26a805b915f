"""Published prices, from the list that genai-prices bundles.

Its own calculation takes over 100 µs a call, so only its data is used, and the rates are cached.
"""

import functools
import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from opengrade_app.prices.rates import Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

SELF_HOSTED = "self-hosted"
_OWN_HARDWARE = re.compile(rf"{SELF_HOSTED}|ollama|vllm|llama.?cpp|lm.?studio|sglang")
# Nobody runs these on their own hardware, so behind any gateway they cost what their maker asks.
_CLOSED_MODEL = re.compile(r"(?:^|[/.])(?:gpt-(?!oss)|o\d|claude|gemini|grok|jev-)")
# Off-peak prices begin and end on the half hour.
_PERIOD_SECONDS = 1800
_LONGEST_NAME = 200
_CACHED = 4096


def rates_for(
    model: str, provider: str | None = None, *, at: datetime | None = None, input_tokens: int = 0
) -> Rates | None:
    """None when the price is unknown. Some models charge more for the whole of a long input."""
    if len(model) > _LONGEST_NAME or len(provider or "") > _LONGEST_NAME:
        return None
    period = (at.timestamp() if at else time.time()) // _PERIOD_SECONDS
    for start, rates in _tiers(model, provider, period):
        if input_tokens > start:
            return rates
    return None


@functools.lru_cache(maxsize=_CACHED)
def provider_at(base_url: str, model: str) -> str | None:
    """Who charges for a model that is served from this address, for `rates_for`."""
    for provider in _providers():
        if re.match(provider.api_pattern, base_url):
            return provider.id
    return None if _CLOSED_MODEL.search(model.lower()) else SELF_HOSTED


@functools.lru_cache(maxsize=_CACHED)
def _tiers(model: str, provider: str | None, period: float) -> tuple[tuple[int, Rates], ...]:
    """Rates and the input size past which they hold, largest first."""
    found = _find(model.strip().lower(), (provider or "").strip().lower())
    if found is None:
        return ()
    prices = found.get_prices(datetime.fromtimestamp(period * _PERIOD_SECONDS, UTC))
    if prices.input_mtok is None:
        return ()
    listed = (prices.input_mtok, prices.output_mtok, prices.cache_read_mtok)
    listed += (prices.cache_write_mtok, prices.requests_kcount)
    starts = {tier.start for price in listed for tier in getattr(price, "tiers", ())}
    tiers = []
    for start in sorted({-1, *starts}, reverse=True):
        given, written, read, kept, requests = (_past(price, start) for price in listed)
        tiers.append((start, Rates(given or 0, written or 0, read, kept, (requests or 0) / 1000)))
    return tuple(tiers)


def _past(price: Any, start: int) -> float | None:
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    reached = [tier.price for tier in price.tiers if tier.start <= start]
    return float(reached[-1] if reached else price.base)


# The library's own lookup remembers every miss for ever, and the names come from outside.
@functools.lru_cache(maxsize=_CACHED)
def _find(model: str, provider: str) -> "ModelInfo | None":
    prefix, _, bare = model.partition("/")
    if _OWN_HARDWARE.match(provider) or (bare and _OWN_HARDWARE.match(prefix)):
        return None
    for seller, name in _candidates(model, provider):
        if seller and (found := seller.find_model(name, all_providers=_providers())):
            return found
    return None


def _candidates(model: str, provider: str) -> "Iterator[tuple[Provider | None, str]]":
    """The stated provider, then one named in a prefix (`openai/gpt-4o`), then the maker."""
    from genai_prices.data_snapshot import find_provider_by_id

    prefix, _, bare = model.partition("/")
    names = dict.fromkeys((model, model.rpartition("/")[2]))
    if provider:
        stated = find_provider_by_id(_providers(), provider)
        yield from ((stated, name) for name in names)
    if bare:
        yield find_provider_by_id(_providers(), prefix), bare
    for name in names:
        for maker in _providers():
            if maker.model_match and maker.model_match.is_match(name):
                yield maker, name


def _providers() -> "list[Provider]":
    # The list takes half a second to load, which a server that prices nothing need not spend.
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot().providers
