from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.judges.spend import EvaluatorSpend, Period, spend_by_evaluator
from opengrade_app.llm import judgments, probe, settings
from opengrade_app.llm.judgments import JudgmentFilter, JudgmentPage, JudgmentView
from opengrade_app.llm.options import Overlay, ProbeResult, SettingsView

router = make_router("Models")


@router.get("/settings/llm")
@requires(Scope.ADMIN)
def get_llm_settings(db: Db) -> SettingsView:
    """The model settings in force and where each comes from. Never the key."""
    return settings.get_settings(db)


@router.put("/settings/llm")
@requires(Scope.ADMIN)
def update_llm_settings(db: Db, change: Overlay) -> SettingsView:
    """Change the fields that are given; null clears one. A key goes only to the address now set."""
    return settings.update_settings(db, change)


@router.post("/settings/llm/reset")
@requires(Scope.ADMIN)
def reset_llm_settings(db: Db) -> SettingsView:
    """Go back to the environment's settings. A stored key stays."""
    return settings.reset_settings(db)


@router.post("/settings/llm/test")
@requires(Scope.ADMIN)
def test_llm_connection() -> ProbeResult:
    """Ask the model one small question, and say what happened."""
    return probe.probe()


@router.get("/projects/{project_id}/judgments")
@requires(Scope.READ)
def list_judgments(
    db: Db, project: CurrentProject, wanted: Annotated[JudgmentFilter, Query()]
) -> JudgmentPage:
    """Model calls, newest first, without their text."""
    return judgments.list_judgments(db, project.id, wanted)


@router.get("/projects/{project_id}/judgments/spend")
@requires(Scope.READ)
def get_spend(
    db: Db, project: CurrentProject, period: Annotated[Period, Query()]
) -> list[EvaluatorSpend]:
    """Calls, tokens and cost for each evaluator."""
    return spend_by_evaluator(db, project.id, period)


@router.get("/judgments/{judgment_id}")
@requires(Scope.READ)
def get_judgment(db: Db, judgment_id: str) -> JudgmentView:
    """One model call, with what was sent and the raw reply."""
    return judgments.get_judgment(db, judgment_id)
