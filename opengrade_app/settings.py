"""Settings from the environment."""

import functools
import os
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import AfterValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict


def running_as_root() -> bool:
    return os.geteuid() == 0


def _default_data_dir() -> Path:
    if running_as_root():
        return Path("/var/lib/opengrade")
    return platformdirs.user_data_path("opengrade")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPENGRADE_", env_ignore_empty=True)

    database_url: str | None = Field(default=None, validation_alias="DATABASE_URL", repr=False)
    data_dir: Annotated[Path, AfterValidator(lambda path: path.resolve())] = Field(
        default_factory=_default_data_dir
    )
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)


@functools.cache
def settings() -> Settings:
    return Settings()
