"""Which evaluators score a project's production traffic."""

import uuid
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import or_
from sqlmodel import Session, col, select

from opengrade_app.db.bulk import among
from opengrade_app.db.families import is_newest
from opengrade_app.evaluators.checks.base import Check, NoOutput, Skip
from opengrade_app.evaluators.grading import Kind
from opengrade_app.evaluators.kinds import parse_config
from opengrade_app.evaluators.models import Evaluator
from opengrade_app.evaluators.sample import Sample, sample_from
from opengrade_app.evaluators.schemas import EvaluatorCreate
from opengrade_app.evaluators.service import create_evaluator
from opengrade_app.evaluators.verdict import Metric
from opengrade_app.judges.base import Judge
from opengrade_app.judges.custom import CustomJudge
from opengrade_app.judges.questions import Questions
from opengrade_app.llm.connection import Connection
from opengrade_app.metrics_sets.models import MetricsSet

BUILT_IN = ("source_overlap", "tool_call_success", "groundedness", "answer_relevance")
NOT_RECORDED = "No output was recorded."
# Everything that production can record. What skips even this needs a reference.
_FULLEST = sample_from(
    input="Why?",
    output="It is so.",
    context={"documents": ["So."], "tool_calls": ["search"]}
    | dict.fromkeys(("latency_ms", "total_tokens", "cost_usd"), 1),
    metadata={"channel": "web"},
)


@dataclass
class LiveEvaluator:
    name: str
    kind: Kind
    origin: str
    # A built-in one is stored when it is first needed, so that an idle project has none.
    id: uuid.UUID | None = None
    # The names that several live evaluators give to a metric, such as `passed`.
    contested: frozenset[str] = frozenset()

    @cached_property
    def metrics(self) -> list[Metric]:
        return self.kind.metrics(self.name)

    @property
    def score_names(self) -> list[str]:
        return [self.score_name(metric.name) for metric in self.metrics]

    def score_name(self, metric: str) -> str:
        """A subject has one score of each name, so one evaluator's would replace another's."""
        is_unclear = metric in self.contested and metric != self.name
        return f"{self.name}.{metric}" if is_unclear else metric

    def stored_id(self, session: Session, project_id: uuid.UUID) -> uuid.UUID:
        if self.id is None:
            new = EvaluatorCreate(name=self.name, config={"kind": self.kind.kind})
            self.id = create_evaluator(session, project_id, new).id
        return self.id

    def model(self, connection: Connection) -> str | None:
        own = self.kind.model if isinstance(self.kind, Judge) else None
        return own or connection.options.model

    def obstacle(self, sample: Sample) -> str | None:
        """Why it does not apply to a sample, if it does not. No model is called."""
        try:
            if isinstance(self.kind, Judge):
                self.kind.task(self.metrics, sample, writes_text=True)
            elif isinstance(self.kind, Check):
                self.kind.measure(sample)
        except Skip as reason:
            return str(reason)
        except NoOutput:
            return NOT_RECORDED if sample.output is None else None
        except Exception:
            # Its grader makes a FAIL or an ERROR of this, so it does apply.
            return None
        return None


@dataclass(frozen=True)
class Plan:
    checks: list[LiveEvaluator]
    judges: list[LiveEvaluator]


def load_plan(session: Session, project_id: uuid.UUID, set_id: uuid.UUID | None = None) -> Plan:
    """The built-in evaluators, then those of the metrics set, then the judges marked live."""
    newest = {row.name: row for row in _newest(session, project_id)}
    chosen = {each.name: each for each in (_built_in(kind, newest) for kind in BUILT_IN)}
    for row, is_enabled in _entries(session, project_id, set_id):
        entry = _of(row, "Metrics set")
        chosen.pop(row.name, None)
        if is_enabled and _runs_live(entry):
            chosen[row.name] = entry
    for row in newest.values():
        if row.config.get("live") is True:
            chosen[row.name] = _of(row, "Marked live")
    uses = Counter(metric.name for each in chosen.values() for metric in each.metrics)
    for each in chosen.values():
        each.contested = frozenset(name for name, count in uses.items() if count > 1)
    return Plan(
        checks=[each for each in chosen.values() if not isinstance(each.kind, Judge)],
        judges=[each for each in chosen.values() if isinstance(each.kind, Judge)],
    )


def callable_judges(
    session: Session, project_id: uuid.UUID, plan: Plan, connection: Connection
) -> list[LiveEvaluator]:
    """The judges that have a model. Each is stored, so that its calls are counted under it."""
    ready = [each for each in plan.judges if not connection.problem(each.model(connection))]
    for judge in ready:
        judge.stored_id(session, project_id)
    return ready


def _newest(session: Session, project_id: uuid.UUID) -> list[Evaluator]:
    names = [*BUILT_IN, *map(_spare_name, BUILT_IN)]
    is_live = col(Evaluator.config)["live"].as_string() == "true"
    query = select(Evaluator).where(
        Evaluator.project_id == project_id,
        or_(among(Evaluator.name, names), is_live),
        is_newest(Evaluator),
    )
    return list(session.exec(query.order_by(col(Evaluator.name))))


def _built_in(kind: str, newest: dict[str, Evaluator]) -> LiveEvaluator:
    is_taken = kind in newest and newest[kind].config["kind"] != kind
    name = _spare_name(kind) if is_taken else kind
    if (row := newest.get(name)) and row.config["kind"] == kind:
        return _of(row, "Built in")
    return LiveEvaluator(name, parse_config({"kind": kind}), "Built in")


def _spare_name(kind: str) -> str:
    """For a project that has given the kind's name to a metric of its own."""
    return f"{kind} (live)"


def _entries(
    session: Session, project_id: uuid.UUID, set_id: uuid.UUID | None
) -> list[tuple[Evaluator, bool]]:
    is_default = col(MetricsSet.is_project_default)
    query = select(MetricsSet.entries).where(
        MetricsSet.project_id == project_id, or_(col(MetricsSet.id) == set_id, is_default)
    )
    entries = session.exec(query.order_by(is_default).limit(1)).first() or []
    enabled = {uuid.UUID(entry["evaluator_id"]): entry["enabled"] for entry in entries}
    found = select(Evaluator).where(among(Evaluator.id, enabled)).order_by(col(Evaluator.name))
    return [(row, enabled[row.id]) for row in session.exec(found)] if enabled else []


def _of(row: Evaluator, origin: str) -> LiveEvaluator:
    return LiveEvaluator(row.name, parse_config(row.config), origin, row.id)


def _runs_live(entry: LiveEvaluator) -> bool:
    """The other built-in judges of a set are for experiments: they would spend money unasked."""
    is_wanted = entry.kind.kind in BUILT_IN or isinstance(
        entry.kind, Check | CustomJudge | Questions
    )
    return is_wanted and entry.obstacle(_FULLEST) is None
