"""Brings a database to the newest schema."""

from alembic import command
from alembic.config import Config

from opengrade_app import ROOT


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(ROOT / "migrations").replace("%", "%%"))
    return config


def migrate() -> None:
    config = alembic_config()
    config.attributes["upgrade_only"] = True
    command.upgrade(config, "head")


if __name__ == "__main__":
    migrate()
