from alembic import command

from opengrade_app.db.migrate import alembic_config


def test_migrations_match_the_models(database):
    assert command.check(alembic_config()) is None
