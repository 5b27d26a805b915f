"""Why a subject has no score. Most reasons are worked out when asked for, and take no disk."""

import uuid
from collections.abc import Callable, Sequence

from sqlmodel import Session

from opengrade_app import limits
from opengrade_app.errors import NotFound
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Label
from opengrade_app.experiments.trace_answers import read_traces
from opengrade_app.live import arrivals
from opengrade_app.live.arrivals import Standing
from opengrade_app.live.models import LiveInteraction
from opengrade_app.live.plan import NOT_RECORDED, LiveEvaluator, Plan, load_plan
from opengrade_app.live.samples import interaction_sample, trace_sample
from opengrade_app.live.schemas import Cause, JudgeStatus, LiveScoreView, TraceGrading, Unscored
from opengrade_app.live.settings import get_settings, is_sampled
from opengrade_app.llm.connection import load_connection
from opengrade_app.llm.exchange import Status
from opengrade_app.scores.schemas import TraceScoreView
from opengrade_app.scores.trace_scores import scores_of_traces
from opengrade_app.traces.record import canonical_id

Why = tuple[Cause, str]

_QUEUED: Why = (Cause.WAITING, "It is in the queue.")
_TOO_EARLY: Why = (Cause.SKIPPED, "This did not run live when the answer arrived.")
_TOO_LARGE: Why = (Cause.SKIPPED, "It does not apply, or did not run live when the trace arrived.")
# A larger trace is graded like any other, but is not read again for the exact reason.
_EXPLAINED_SPANS = 2000


def interaction_reasons(
    session: Session, interaction: LiveInteraction, scores: Sequence[LiveScoreView]
) -> list[Unscored]:
    sample = interaction_sample(interaction)

    def why(evaluator: LiveEvaluator, is_judge: bool) -> Why:
        if obstacle := _obstacle(evaluator, sample):
            return obstacle
        if interaction.due_at:
            return _QUEUED
        if interaction.judge_status == JudgeStatus.ERROR and not scores:
            return Cause.FAILED, interaction.judge_error or ""
        return _TOO_EARLY

    plan = load_plan(session, interaction.project_id, interaction.metrics_set_id)
    return _unscored(plan, {score.kind: score for score in scores}, why)


def trace_grading(session: Session, project_id: uuid.UUID, trace_id: str) -> TraceGrading:
    """All of a trace's scores, whoever gave them, and why each live evaluator gave none."""
    found = arrivals.standings(session, project_id, [canonical_id(trace_id)])
    if not found:
        raise NotFound(f"There is no trace with the id {trace_id} in this project.")
    scores = scores_of_traces(session, project_id, [trace_id])[trace_id]
    ours = {one.name: one for one in scores if one.evaluator_id}
    why = _explainer(session, project_id, found[0])
    return TraceGrading(
        scores=scores, unscored=_unscored(load_plan(session, project_id), ours, why)
    )


def _explainer(
    session: Session, project_id: uuid.UUID, trace: Standing
) -> Callable[[LiveEvaluator, bool], Why]:
    if trace.experiment_id:
        return lambda *_: (Cause.SKIPPED, "The trace belongs to an experiment, which grades it.")
    awaited = arrivals.awaited(session, project_id, trace)
    settings, connection = get_settings(session, project_id), load_connection(session)
    sample = None
    if False not in awaited and trace.n_spans <= _EXPLAINED_SPANS:
        try:
            sample = trace_sample(next(read_traces(session, project_id, [trace.trace_id])))
        except (ValueError, StopIteration):
            return lambda *_: (Cause.FAILED, "The trace could not be read.")

    def why(evaluator: LiveEvaluator, is_judge: bool) -> Why:
        if is_judge:
            if not settings.judge_traces:
                return Cause.SKIPPED, "Model judges are off for this project's traces."
            if problem := connection.problem(evaluator.model(connection)):
                return Cause.SKIPPED, problem
            if not is_sampled(settings, trace.trace_id):
                share = f"{settings.sample_rate * 100:g}%"
                return Cause.SAMPLED_OUT, f"Model judges read {share} of traces, and not this one."
        if False in awaited:
            return Cause.WAITING, _settling(trace)
        if sample is None:
            return _QUEUED if is_judge and awaited else _TOO_LARGE
        if is_judge and sample.output is None:
            return Cause.SKIPPED, NOT_RECORDED
        return _obstacle(evaluator, sample) or (_QUEUED if is_judge and awaited else _TOO_EARLY)

    return why


def _settling(trace: Standing) -> str:
    if trace.root_ended:
        return "The trace is graded once no more spans have come for a few seconds."
    minutes = limits.OPEN_TRACE_SECONDS // 60
    return f"The trace is graded when its root span ends, or after {minutes} quiet minutes."


def _obstacle(evaluator: LiveEvaluator, sample: Sample) -> Why | None:
    reason = evaluator.obstacle(sample)
    return (Cause.SKIPPED, reason) if reason else None


def _unscored(
    plan: Plan,
    scores: dict[str, LiveScoreView] | dict[str, TraceScoreView],
    why: Callable[[LiveEvaluator, bool], Why],
) -> list[Unscored]:
    found: dict[str, Why] = {}
    for name, score in scores.items():
        if score.label == Label.ERROR:
            found[name] = Cause.FAILED, score.explanation or ""
        elif score.label == Label.SKIPPED:
            is_spent = score.metadata.get("reason") == Status.OVER_BUDGET
            found[name] = Cause.OVER_BUDGET if is_spent else Cause.SKIPPED, score.explanation or ""
    for is_judge, evaluators in ((False, plan.checks), (True, plan.judges)):
        for evaluator in evaluators:
            if missing := [name for name in evaluator.score_names if name not in scores]:
                found |= dict.fromkeys(missing, why(evaluator, is_judge))
    return [Unscored(name=name, cause=cause, reason=text) for name, (cause, text) in found.items()]
