import uuid

from sqlalchemy import insert

from opengrade_app.db.engine import transaction
from opengrade_app.live.models import LiveInteraction
from opengrade_app.scores.models import Score


def post_scores(tracing, *scores):
    """Each score is a trace id, a name, a value or label, and perhaps more fields."""
    rows = [
        {"trace_id": trace_id, "name": name, "label" if isinstance(given, str) else "value": given}
        | dict(*more)
        for trace_id, name, given, *more in scores
    ]
    path = f"/api/v1/projects/{tracing.slug}/trace-scores"
    tracing.client.post(path, json={"scores": rows}).raise_for_status()


def store_interaction(tracing, *scores, **fields):
    """An interaction that has been judged, at any time. Each score is a name, value and label."""
    project_id = uuid.UUID(tracing.get("")["id"])
    usual = {"question": "Why?", "answer": "So.", "judge_status": "scored"}
    interaction = LiveInteraction(project_id=project_id, **usual | fields)
    about = {"project_id": project_id, "interaction_id": interaction.id, "source": "judge"}
    with transaction() as session:
        session.execute(insert(LiveInteraction).values(interaction.model_dump()))
        for name, value, label in scores:
            score = Score(name=name, value=value, label=label, **about)
            session.execute(insert(Score).values(score.model_dump()))
    return interaction.id
