"""Brings a database to the newest schema."""

import sys

from alembic import command
from alembic.config import Config
from alembic.script.revision import ResolutionError
from alembic.util import CommandError
from sqlalchemy.exc import DBAPIError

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
    try:
        migrate()
    except CommandError as error:
        if not isinstance(error.__cause__, ResolutionError):
            raise
        sys.exit("A newer OpenGrade, or another program, made this database.")
    except DBAPIError as error:
        sys.exit(f"PostgreSQL says: {str(error.orig).splitlines()[0]}")
