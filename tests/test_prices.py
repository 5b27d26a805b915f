import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app.prices.catalogue import provider_at, rates_for
from opengrade_app.prices.rates import Rates

NOON = datetime(2026, 12, 1, 12, tzinfo=UTC)


def test_cached_tokens_are_part_of_the_input():
    assert Rates(2, 8, cache_read=0.2).cost(1000, 100, cache_read=800) == pytest.approx(0.00136)
    assert Rates(2, 8).cost(1000, 100, cache_read=800) == pytest.approx(0.0028)


@given(
    st.sampled_from(["gpt-4o", "claude-sonnet-4-5", "gemini-2.5-pro", "deepseek-chat", "o3-mini"]),
    st.sampled_from([0, 1000, 199_000, 200_000, 200_001, 900_000]),
    st.integers(0, 50_000),
    st.floats(0, 1),
    st.integers(0, 24 * 60 - 1),
)
def test_cached_rates_agree_with_the_library(model, given, written, cached_share, minute):
    at = NOON.replace(year=2025, month=8, hour=minute // 60, minute=minute % 60)
    cached = int(given * cached_share)
    usage = Usage(input_tokens=given, output_tokens=written, cache_read_tokens=cached)
    expected = calc_price(usage, model, genai_request_timestamp=at).total_price
    rates = rates_for(model, at=at, input_tokens=given)
    assert rates.cost(given, written, cached) == pytest.approx(float(expected))


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("GPT-4o", None),
        ("gpt-4o-2024-08-06", "openai.chat"),
        ("openai/gpt-4o", None),
        ("openai/gpt-4o", "litellm"),
        ("gpt-4o", "azure"),
        ("gpt-4o", "anthropic"),
        ("gpt-4o", "our-gateway"),
    ],
)
def test_a_model_is_found_however_it_is_spelled(model, provider):
    assert rates_for(model, provider, at=NOON).cost(1_000_000, 0) == 2.5


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("our-own-model", None),
        ("our-own-model", "openai"),
        ("", None),
        ("gpt-4o" * 100, None),
        ("gpt-oss-20b", "ollama"),
        ("ollama/deepseek-chat", None),
        ("whisper-1", None),
    ],
)
def test_an_unknown_price_is_none(model, provider):
    assert rates_for(model, provider) is None


def test_only_closed_models_are_priced_at_an_unknown_address():
    def priced(url, model):
        return rates_for(model, provider_at(url, model)) is not None

    assert priced("http://127.0.0.1:4000/v1", "gpt-4o-mini")
    assert not priced("http://127.0.0.1:4000/v1", "deepseek-chat")
    assert priced("https://api.deepseek.com/v1", "deepseek-chat")


def test_importing_it_is_light():
    script = "import sys, opengrade_app.prices.catalogue; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sqlalchemy", "genai_prices"} & set(loaded)
