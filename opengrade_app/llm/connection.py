"""The model connection in force: the database's settings over the environment's."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import SecretStr, ValidationError
from sqlmodel import Session

from opengrade_app.access.sealing import unseal
from opengrade_app.errors import Conflict, Invalid
from opengrade_app.llm.models import ModelSetting
from opengrade_app.llm.options import Options, Overlay, Provider
from opengrade_app.prices.catalogue import provider_at, rates_for
from opengrade_app.prices.rates import Rates

JUDGE = "judge"
NO_MODEL = "No model is configured. Set one in Settings, or with LLM_MODEL."
_HOSTED = {
    Provider.OPENAI: "https://api.openai.com/v1",
    Provider.ANTHROPIC: "https://api.anthropic.com",
    Provider.TYPESAFE: "https://api.typesafe.ai",
}
_MAKERS = {"claude": Provider.ANTHROPIC, "jev-": Provider.TYPESAFE}
_ISSUERS = {"sk-ant-": "Anthropic", "sk-or-": "OpenRouter", "gsk_": "Groq", "AIza": "Google"}
_UNPREFIXED = ("provider", "model", "api_base", "api_key")


@dataclass(frozen=True)
class Connection:
    """`key` is set only if it was given for this very address."""

    options: Options
    key: SecretStr | None = None
    key_problem: str | None = None
    environment_problem: str | None = None

    @property
    def address(self) -> str:
        return _address_of(self.options)

    @property
    def writes_text(self) -> bool:
        return self.options.provider != Provider.TYPESAFE

    def problem(self, model: str | None) -> str | None:
        """Why this model cannot be called, if it cannot."""
        if self.environment_problem:
            return self.environment_problem
        is_keyless = self.key is None and self.address in _HOSTED.values()
        if model is None or (is_keyless and self.options.model is None):
            return NO_MODEL
        if is_keyless:
            advice = "Set it in Settings, or with LLM_API_KEY."
            return self.key_problem or f"The model's API key is not configured. {advice}"
        return None

    def rates(self, model: str, input_tokens: int = 0) -> Rates | None:
        options = self.options
        listed = rates_for(model, provider_at(self.address, model), input_tokens=input_tokens)
        given, written = options.input_price, options.output_price
        if model != options.model or (given is None and written is None):
            return listed
        rest = listed or Rates(0, 0)
        return Rates(
            rest.input if given is None else given, rest.output if written is None else written
        )


def load_connection(session: Session) -> Connection:
    stored = session.get(ModelSetting, JUDGE) or ModelSetting(name=JUDGE)
    try:
        given = _from_environment()
    except Invalid as error:
        return Connection(_options_from(stored.options), environment_problem=str(error))
    own = given.model_dump(exclude_none=True, exclude={"api_key"})
    options = _options_from(own | stored.options)
    address = _address_of(options)
    if stored.sealed_key and stored.key_address == address:
        try:
            return _keyed(options, unseal(stored.sealed_key))
        except Conflict as error:
            return Connection(options, key_problem=str(error))
    if given.api_key and _address_of(_options_from(own)) == address:
        return _keyed(options, given.api_key)
    if stored.sealed_key or given.api_key:
        withheld = "The API key was set for another address, so it is not sent to this one."
        return Connection(options, key_problem=f"{withheld} Enter a key in Settings.")
    return Connection(options)


def _keyed(options: Options, key: SecretStr) -> Connection:
    """A forgotten provider or base URL must not send one company's key to another."""
    address = _address_of(options)
    for start, issuer in _ISSUERS.items():
        is_foreign = address in _HOSTED.values() and issuer.lower() != options.provider
        if is_foreign and key.get_secret_value().startswith(start):
            withheld = f"The API key is {issuer}'s, so it is not sent to {address}."
            advice = "Set the provider or base URL, and enter the key again."
            return Connection(options, key_problem=f"{withheld} {advice}")
    return Connection(options, key)


def _options_from(values: Mapping[str, Any]) -> Options:
    options = Options.model_validate({"provider": _likely_provider(values), **values})
    if options.provider == Provider.TYPESAFE and options.model is None:
        options.model = "jev-latest"
    return options


def _address_of(options: Options) -> str:
    base = options.api_base or _HOSTED[options.provider]
    # The other two SDKs add the version themselves.
    return base if options.provider == Provider.OPENAI else base.removesuffix("/v1")


def _from_environment() -> Overlay:
    found = {field: os.environ.get(_variable(field), "").strip() for field in Overlay.model_fields}
    try:
        return Overlay.model_validate({field: text for field, text in found.items() if text})
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        variable = _variable(str(problem["loc"][0]))
        raise Invalid(f"{variable} is not valid: {message}. Correct it and restart.") from None


def _variable(field: str) -> str:
    return f"{'' if field in _UNPREFIXED else 'OPENGRADE_'}LLM_{field.upper()}"


def _likely_provider(values: Mapping[str, Any]) -> Provider:
    """So that a Claude model and its key, with no provider named, do not go to OpenAI."""
    for start, maker in _MAKERS.items():
        if "api_base" not in values and values.get("model", "").startswith(start):
            return maker
    return Provider.OPENAI
