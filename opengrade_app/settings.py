"""Settings from the environment."""

import functools
import os
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    Secret,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from opengrade_app import limits
from opengrade_app.errors import CannotStart


def running_as_root() -> bool:
    return os.geteuid() == 0


def _default_data_dir() -> Path:
    if running_as_root():
        return Path("/var/lib/opengrade")
    return platformdirs.user_data_path("opengrade")


def _split_commas(value: object) -> object:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _trimmed(key: SecretStr) -> SecretStr:
    # A key read from a file ends in a line break, which no header can carry.
    if not (text := key.get_secret_value().strip()):
        raise ValueError("it holds only white space")
    return SecretStr(text)


CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPENGRADE_", env_ignore_empty=True)

    database_url: str | None = Field(default=None, validation_alias="DATABASE_URL", repr=False)
    data_dir: Annotated[Path, AfterValidator(lambda path: path.resolve())] = Field(
        default_factory=_default_data_dir
    )
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    ingest_processes: int = Field(default=min(max(os.cpu_count() or 2, 2), 4), ge=1, le=64)
    settle_seconds: float = Field(default=5, ge=0, le=600)

    api_key: Annotated[SecretStr, AfterValidator(_trimmed)] | None = None
    secret_key: SecretStr | None = None
    public_base_url: HttpUrl | None = Field(default=None, validation_alias="PUBLIC_BASE_URL")
    server_names: CommaList = ()
    allowed_hosts: CommaList = ()

    alerts_enabled: bool = Field(default=True, validation_alias="ALERTS_ENABLED")
    alerts_interval_seconds: int = Field(
        default=60, ge=1, le=86_400, validation_alias="ALERTS_INTERVAL_SECONDS"
    )
    alert_webhook_url: Secret[HttpUrl] | None = Field(
        default=None, validation_alias="ALERT_WEBHOOK_URL"
    )
    retention_days: int | None = Field(
        default=None, ge=1, le=limits.RETENTION_DAYS, validation_alias="RETENTION_DAYS"
    )
    retention_interval_hours: float = Field(
        default=24, gt=0, le=8760, validation_alias="RETENTION_INTERVAL_HOURS"
    )


@functools.cache
def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        variable = name if name.isupper() else f"OPENGRADE_{name.upper()}"
        message = problem["msg"].removeprefix("Value error, ")
        raise CannotStart(f"{variable} is not valid: {message}.") from None


def configure(**variables: object) -> None:
    """Set variables for this process and its children. `None` leaves one as it is."""
    os.environ.update({name: str(value) for name, value in variables.items() if value is not None})
    settings.cache_clear()
