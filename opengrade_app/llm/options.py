"""The settings of the model connection. Each can come from the environment or the database."""

import re
from enum import StrEnum
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from opengrade_app import limits
from opengrade_app.schemas import Input, Name, View

_HOST = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|[\da-f:.]*:[\da-f:.]*", re.ASCII)


class Provider(StrEnum):
    OPENAI = "openai"
    ANTHROPIC = "anthropic"
    TYPESAFE = "typesafe"


def _checked_base(text: str) -> str:
    url = text.strip()
    parts = urlsplit(url)
    if (
        parts.scheme not in ("http", "https")
        or not _HOST.fullmatch(parts.hostname or "")
        or parts.port == 0
    ):
        raise ValueError("the base URL must start with http:// or https:// and name a host")
    # The URL is shown again, so it must hold no secret.
    if "@" in parts.netloc or not re.fullmatch(r"[!-~]+", url) or re.search("[?#]", url):
        raise ValueError("the base URL cannot hold a password, a query or white space")
    return re.sub(r"/(chat/completions|messages|systemone)$", "", url.rstrip("/"))


def _checked_key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", text) or len(text) > limits.NOTE_CHARACTERS:
        raise ValueError("a key is one word of ASCII characters. Paste it again")
    return SecretStr(text)


BaseUrl = Annotated[str, Field(max_length=limits.NOTE_CHARACTERS), AfterValidator(_checked_base)]
Key = Annotated[SecretStr, AfterValidator(_checked_key)]
Amount = Annotated[float, Field(ge=0, le=1e9)]
Rate = Annotated[int, Field(ge=1, le=10**12)]


class Overlay(Input):
    """What one source sets. Null leaves a field to the next: database, environment, default."""

    provider: Provider | None = None
    model: Name | None = None
    api_base: BaseUrl | None = None
    api_key: Key | None = None
    max_concurrency: int | None = Field(default=None, ge=1, le=limits.MODEL_CALLS_IN_FLIGHT)
    requests_per_minute: Rate | None = None
    tokens_per_minute: Rate | None = None
    timeout_seconds: float | None = Field(default=None, ge=0.1, le=3600)
    max_retries: int | None = Field(default=None, ge=0, le=10)
    max_output_tokens: int | None = Field(default=None, ge=16, le=200_000)
    daily_budget_usd: Amount | None = None
    daily_budget_tokens: int | None = Field(default=None, ge=0, le=10**12)
    input_price: Amount | None = None
    output_price: Amount | None = None


class Options(View):
    """The settings in force."""

    provider: Provider
    model: str | None = None
    api_base: str | None = Field(default=None, description="By default, the provider's own")
    max_concurrency: int = Field(default=16, description="Calls in flight, in each process")
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None
    timeout_seconds: float = 120
    max_retries: int = 4
    max_output_tokens: int = 8192
    daily_budget_usd: float = Field(default=10, description="For live judging and escalation")
    daily_budget_tokens: int = Field(default=10_000_000, description="The same, if unpriced")
    input_price: float | None = Field(default=None, description="US dollars a million tokens")
    output_price: float | None = None


class Price(View):
    input: float
    output: float


class SettingsView(Options):
    sources: dict[str, Literal["env", "db"]] = Field(description="A default counts as `env`")
    api_key_set: bool = Field(description="A key is sent to this address")
    api_key_withheld: bool = Field(description="The only key was set for another address")
    problem: str | None = Field(description="Why no model can be called, if none can")
    price: Price | None = Field(description="Null for an unpriced model")
    spent_today_usd: float = Field(description="Against the daily budget, since midnight UTC")
    spent_today_tokens: int = Field(description="The same, on unpriced models")


class ProbeResult(View):
    ok: bool
    message: str
    model: str | None
    latency_ms: float | None
