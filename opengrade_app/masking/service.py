"""A project's masking: reading it, changing it and trying it out."""

import secrets
import uuid

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session

from opengrade_app.masking.masker import Masker, Masking, masker_of
from opengrade_app.masking.models import MaskingRule
from opengrade_app.masking.schemas import MaskedText, MaskingChoice, MaskingTrial, MaskingView

_SALT_BYTES = 32


def get_masking(session: Session, project_id: uuid.UUID) -> MaskingView:
    rule = session.get(MaskingRule, project_id)
    return MaskingView.model_validate(rule) if rule else MaskingView()


def set_masking(session: Session, project_id: uuid.UUID, choice: MaskingChoice) -> MaskingView:
    """It holds for everything that is sent after the commit. What is stored stays as it is."""
    chosen = choice.model_dump()
    row = {**chosen, "project_id": project_id, "salt": secrets.token_bytes(_SALT_BYTES)}
    statement = insert(MaskingRule).values(row)
    session.execute(statement.on_conflict_do_update(index_elements=["project_id"], set_=chosen))
    return MaskingView(**chosen)


def project_masker(session: Session, project_id: uuid.UUID) -> Masker | None:
    """What a feature passes users' text through before storing it. None if masking is off."""
    rule = session.get(MaskingRule, project_id)
    return rule and masker_of(_masking(rule, rule.salt))


def try_masking(trial: MaskingTrial) -> MaskedText:
    return MaskedText(text=Masker(_masking(trial, secrets.token_bytes())).value(trial.text))


def _masking(chosen: MaskingRule | MaskingChoice, salt: bytes) -> Masking:
    return Masking(chosen.emails, chosen.phones, chosen.cards, tuple(chosen.patterns), salt)
