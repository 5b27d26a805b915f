"""A project's choice of which traces the model judges read."""

import hashlib
import uuid

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session

from opengrade_app.live.models import LiveSetting
from opengrade_app.live.schemas import LiveSettings, LiveSettingsChange


def get_settings(session: Session, project_id: uuid.UUID) -> LiveSettings:
    stored = session.get(LiveSetting, project_id)
    return LiveSettings.model_validate(stored) if stored else LiveSettings()


def change_settings(
    session: Session, project_id: uuid.UUID, change: LiveSettingsChange
) -> LiveSettings:
    """It holds for the traces that settle from now on."""
    given = {"project_id": project_id} | change.model_dump(exclude_none=True)
    statement = insert(LiveSetting).values(LiveSettings().model_dump() | given)
    statement = statement.on_conflict_do_update(index_elements=["project_id"], set_=given)
    return LiveSettings.model_validate(session.scalars(statement.returning(LiveSetting)).one())


def is_sampled(settings: LiveSettings, trace_id: str) -> bool:
    """By a hash of the id: the same on every worker, and a higher rate only adds traces."""
    draw = int.from_bytes(hashlib.blake2b(trace_id.encode(), digest_size=6).digest())
    return settings.judge_traces and draw < settings.sample_rate * 2**48
