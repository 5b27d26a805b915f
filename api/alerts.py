from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.alerts import evaluation, events, rules
from opengrade_app.alerts.schemas import (
    Evaluation,
    EventListing,
    EventView,
    RuleChange,
    RuleCreate,
    RuleView,
)

router = make_router("Alerts")


@router.post("/projects/{project_id}/alert-rules", status_code=201)
@requires(Scope.ADMIN)
def create_alert_rule(db: Db, project: CurrentProject, new: RuleCreate) -> RuleView:
    """Watch a production metric for a threshold, a change or an anomaly."""
    return rules.create_rule(db, project.id, new)


@router.get("/projects/{project_id}/alert-rules")
@requires(Scope.READ)
def list_alert_rules(db: Db, project: CurrentProject) -> list[RuleView]:
    """The rules with their current state, oldest first."""
    return rules.list_rules(db, project.id)


@router.post("/projects/{project_id}/alert-rules/evaluate")
@requires(Scope.WRITE)
async def evaluate_alert_rules(project_id: str) -> list[Evaluation]:
    """Evaluate every enabled rule now, and send what is due."""
    return await evaluation.evaluate_now(project_id)


@router.get("/projects/{project_id}/alert-events")
@requires(Scope.READ)
def list_alert_events(
    db: Db, project: CurrentProject, listing: Annotated[EventListing, Query()]
) -> list[EventView]:
    """Notifications and how their delivery went, newest first."""
    return events.list_events(db, project.id, listing)


@router.get("/alert-rules/{rule_id}")
@requires(Scope.READ)
def get_alert_rule(db: Db, rule_id: str) -> RuleView:
    """One rule with its current state."""
    return rules.get_rule(db, rule_id)


@router.patch("/alert-rules/{rule_id}")
@requires(Scope.ADMIN)
def update_alert_rule(db: Db, rule_id: str, change: RuleChange) -> RuleView:
    """Change the fields given. A changed condition resets the state."""
    return rules.update_rule(db, rule_id, change)


@router.delete("/alert-rules/{rule_id}", status_code=204)
@requires(Scope.ADMIN)
def delete_alert_rule(db: Db, rule_id: str) -> None:
    """Delete a rule and its events."""
    rules.delete_rule(db, rule_id)


@router.post("/alert-rules/{rule_id}/test")
@requires(Scope.ADMIN)
async def test_alert_rule(rule_id: str) -> EventView:
    """Send a test notification, and say how its delivery went."""
    return await events.send_test(rule_id)
