import uuid
from datetime import datetime
from typing import Any

from pydantic import Field

from opengrade_app.schemas import Input, Listing, Note, View


class AppConfigCreate(Input):
    name: str
    description: Note | None = None
    prompt: dict[str, Any] = Field(default_factory=dict)
    model: dict[str, Any] = Field(default_factory=dict)
    retrieval: dict[str, Any] = Field(default_factory=dict)


class AppConfigListing(Listing):
    latest: bool = Field(default=False, description="Only the highest version of each name")


class AppConfigSummary(View):
    id: uuid.UUID
    name: str
    version: int


class AppConfigView(AppConfigSummary):
    project_id: uuid.UUID
    description: str | None
    prompt: dict[str, Any]
    model: dict[str, Any]
    retrieval: dict[str, Any]
    content_hash: str
    created_at: datetime


class AppConfigPin(Input):
    app_config_id: uuid.UUID


class AppConfigAliasView(View):
    project_id: uuid.UUID
    name: str
    app_config_id: uuid.UUID
    updated_at: datetime
    app_config: AppConfigSummary
