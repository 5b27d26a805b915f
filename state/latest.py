"""A project's newest scored experiment, against its baseline."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from opengrade_app.comparison.schemas import CompareOptions
from opengrade_app.comparison.service import compare
from opengrade_app.db.engine import call
from opengrade_app.experiments.browse_schemas import BoardRow
from opengrade_app.experiments.service import get_experiment
from opengrade_app.overview.baselines import usual_baseline
from state import links
from state.verdicts import Verdict, title_of, verdict_of


@dataclass(frozen=True, kw_only=True)
class Latest:
    title: str = ""
    href: str = ""
    worse_on: str = ""
    verdict: Verdict = field(default_factory=Verdict)


async def read_latest(project_id: uuid.UUID, home: str, newest_first: Sequence[BoardRow]) -> Latest:
    candidate = next((row.experiment for row in newest_first if row.scores), None)
    baseline_id = candidate and usual_baseline(candidate, newest_first)
    if not candidate or not baseline_id:
        return Latest()
    baseline = await call(get_experiment, baseline_id, project_id=project_id)
    comparison = await call(
        compare, candidate.id, baseline_id, CompareOptions(), project_id=project_id
    )
    return Latest(
        title=f"{title_of(candidate)} against {title_of(baseline)}",
        href=links.comparison(home, baseline=baseline_id, candidate=candidate.id),
        worse_on=", ".join(metric.name for metric in comparison.regressions),
        verdict=verdict_of(comparison, home),
    )
