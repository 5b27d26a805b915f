"""Sums over the scores of production traffic, each counted at the time of what it is about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import and_, func, or_, text, union_all
from sqlmodel import Session, col

from opengrade_app.evaluators.verdict import Label
from opengrade_app.monitoring.schemas import RateInterval, ScoreFigures
from opengrade_app.monitoring.selection import Selection, bucket_number
from opengrade_app.monitoring.subjects import Subjects, scored_subjects
from opengrade_app.scores.models import IN_TROUBLE, Score
from opengrade_app.scores.schemas import Source
from opengrade_app.stats.intervals import tidy
from opengrade_app.traces.conditions import Condition
from opengrade_app.traces.models import TRACES


class Sums(NamedTuple):
    """They add up, so one query serves the parts and the whole."""

    n_all: int = 0
    n_passed: int = 0
    n_failed: int = 0
    n_error: int = 0
    n_skipped: int = 0
    n_values: int = 0
    total: float = 0

    def figures(self) -> ScoreFigures:
        n_verdicts = self.n_passed + self.n_failed
        return ScoreFigures(
            n=self.n_all - self.n_error - self.n_skipped,
            n_passed=self.n_passed,
            n_failed=self.n_failed,
            n_error=self.n_error,
            n_skipped=self.n_skipped,
            mean=tidy(self.total / self.n_values) if self.n_values else None,
            pass_rate=self.n_passed / n_verdicts if n_verdicts else None,
            pass_rate_ci=RateInterval.of(self.n_passed, n_verdicts),
        )


# By name and source, then by bucket number or version.
Split = dict[tuple[str, Source], dict[Any, Sums]]


def added(parts: Iterable[Sums]) -> Sums:
    return Sums(*map(sum, zip(*parts, strict=True)))


def sums_over_time(
    session: Session, selection: Selection, edges: Sequence[datetime], *only: Condition
) -> Split:
    with scored_subjects(session, selection) as subjects:
        return _sum(session, [(each, bucket_number(each.at, edges)) for each in subjects], only)


def sums_by_version(session: Session, selection: Selection, versions: Sequence[str]) -> Split:
    matching = [*selection.matching, TRACES.c.version.in_(versions)]
    with scored_subjects(session, selection._replace(narrowed=True, matching=matching)) as subjects:
        return _sum(session, [(each, TRACES.c.version) for each in subjects], ())


def needs_review() -> Condition:
    """The scores that make their subject worth a person's look."""
    label = col(Score.label)
    return and_(text(IN_TROUBLE), or_(label == Label.FAIL, col(Score.source) == Source.JUDGE))


def count_needing_review(session: Session, selection: Selection) -> int:
    """Traces and interactions, each once however many of its scores failed."""
    with scored_subjects(session, selection, strays=False) as subjects:
        counts = (
            each.scores.add_columns(func.count(each.id.distinct())).where(needs_review())
            for each in subjects
        )
        return sum(session.scalars(union_all(*counts)))


def _sum(
    session: Session, parts: Sequence[tuple[Subjects, Any]], only: Sequence[Condition]
) -> Split:
    # Grouping by label costs less than testing each row for each label.
    keys = (col(Score.name), col(Score.source), col(Score.label))
    totals = (func.count(), func.count(col(Score.value)), func.sum(Score.value))
    queries = (
        subjects.scores.add_columns(part, *keys, *totals).where(*only).group_by(part, *keys)
        for subjects, part in parts
    )
    split: Split = defaultdict(dict)
    for part, name, source, label, count, n_values, total in session.execute(union_all(*queries)):
        # A grader's failure is never a score, whatever value came with it.
        read = n_values and label not in (Label.ERROR, Label.SKIPPED)
        labels = (Label.PASS, Label.FAIL, Label.ERROR, Label.SKIPPED)
        sums = Sums(
            count,
            *(count * (label == each) for each in labels),
            *((n_values, total) if read else ()),
        )
        held = split[name, Source(source)]
        held[part] = added([held.get(part, Sums()), sums])
    return split
