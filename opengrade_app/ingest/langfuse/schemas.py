"""Langfuse's own shapes. Unknown fields are ignored, since its SDKs add them freely."""

import uuid
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from opengrade_app.schemas import Name


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class EventSuccess(_Shape):
    id: str
    status: int = 201


class EventError(_Shape):
    id: str
    status: int = 400
    message: str


class IngestionResult(_Shape):
    successes: list[EventSuccess]
    errors: list[EventError]


class ScoreError(_Shape):
    message: str


class ScoresAccepted(_Shape):
    message: str = "Accepted"


class ScoresResult(_Shape):
    accepted: int
    rejected: int
    errors: list[ScoreError]


class ScoreCreated(_Shape):
    id: str


class Organization(_Shape):
    id: str = "opengrade"
    name: str = "OpenGrade"


class Project(_Shape):
    id: uuid.UUID
    name: str
    metadata: dict[str, Any] = Field(default={})
    organization: Organization = Organization()


class Projects(_Shape):
    data: list[Project]


class MediaOffer(_Shape):
    sha256_hash: Name = Field(alias="sha256Hash")


class MediaAnswer(_Shape):
    media_id: str
    upload_url: None = None
