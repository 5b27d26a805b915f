"""App configs, and the aliases that point at them."""

import uuid

from sqlalchemy import delete
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, select

from opengrade_app import jsontext
from opengrade_app.app_configs.models import AppConfig, AppConfigAlias
from opengrade_app.app_configs.schemas import (
    AppConfigAliasView,
    AppConfigCreate,
    AppConfigListing,
    AppConfigSummary,
    AppConfigView,
)
from opengrade_app.db.families import is_newest, lock_newest
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Invalid, NotFound
from opengrade_app.schemas import checked_name


def create_app_config(
    session: Session, project_id: uuid.UUID, new: AppConfigCreate
) -> AppConfigView:
    """The next version of this name."""
    name = checked_name(new.name, "An app config")
    newest = lock_newest(session, AppConfig, project_id, name)
    config = AppConfig(
        **new.model_dump(exclude={"name"}),
        project_id=project_id,
        name=name,
        version=newest.version + 1 if newest else 1,
        content_hash=jsontext.digest([new.prompt, new.model, new.retrieval]),
    )
    session.add(config)
    session.flush()
    return AppConfigView.model_validate(config)


def get_app_config(
    session: Session, app_config_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> AppConfigView:
    found = fetch(session, AppConfig, app_config_id, project_id=project_id)
    return AppConfigView.model_validate(found)


def list_app_configs(
    session: Session, project_id: uuid.UUID, listing: AppConfigListing
) -> list[AppConfigView]:
    """By name, then from the first version to the last."""
    query = select(AppConfig).where(AppConfig.project_id == project_id)
    if listing.name is not None:
        query = query.where(AppConfig.name == listing.name)
    if listing.latest:
        query = query.where(is_newest(AppConfig))
    query = query.order_by(col(AppConfig.name), col(AppConfig.version))
    rows = session.exec(query.offset(listing.offset).limit(listing.limit))
    return [AppConfigView.model_validate(row) for row in rows]


def set_alias(
    session: Session, project_id: uuid.UUID, alias: str, app_config_id: uuid.UUID
) -> AppConfigAliasView:
    name = checked_name(alias, "An alias")
    config = fetch(session, AppConfig, app_config_id)
    if config.project_id != project_id:
        raise Invalid("That app config belongs to another project. Choose one of this project's.")
    pin = {"app_config_id": config.id, "updated_at": now()}
    upsert = insert(AppConfigAlias).values(project_id=project_id, name=name, **pin)
    session.exec(upsert.on_conflict_do_update(index_elements=["project_id", "name"], set_=pin))
    return _alias_view(AppConfigAlias(project_id=project_id, name=name, **pin), config)


def list_aliases(session: Session, project_id: uuid.UUID) -> list[AppConfigAliasView]:
    query = select(AppConfigAlias, AppConfig).join(AppConfig)
    query = query.where(AppConfigAlias.project_id == project_id).order_by(AppConfigAlias.name)
    return [_alias_view(alias, config) for alias, config in session.exec(query)]


def resolve_alias(session: Session, project_id: uuid.UUID, alias: str) -> AppConfigView:
    found = session.get(AppConfigAlias, (project_id, alias.strip()))
    if found is None:
        raise Invalid(f"This project has no app config alias '{alias}'. Set it first.")
    return get_app_config(session, found.app_config_id)


def delete_alias(session: Session, project_id: uuid.UUID, alias: str) -> None:
    statement = delete(AppConfigAlias).where(
        col(AppConfigAlias.project_id) == project_id, col(AppConfigAlias.name) == alias.strip()
    )
    if not session.exec(statement).rowcount:
        raise NotFound(f"This project has no app config alias '{alias}'.")


def _alias_view(alias: AppConfigAlias, config: AppConfig) -> AppConfigAliasView:
    return AppConfigAliasView(
        **alias.model_dump(), app_config=AppConfigSummary.model_validate(config)
    )
