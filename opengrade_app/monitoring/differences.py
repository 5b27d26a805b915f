"""Each version's error rate and pass rates against a baseline's, as separate samples."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from opengrade_app.monitoring.schemas import RateInterval, VersionHealth
from opengrade_app.schemas import View
from opengrade_app.scores.schemas import Source
from opengrade_app.stats.proportions import rate_difference

# As in comparisons of experiments, fewer than this say nothing.
_FEWEST = 5


class Rate(View):
    version: str
    count: int
    n: int
    mean: float | None
    interval: RateInterval | None
    difference: float | None = None
    difference_interval: RateInterval | None = None
    verdict: Literal["baseline", "better", "worse", "unclear", "too_few"] = "too_few"


class RateComparison(View):
    """Of a score's passes or, with no score, of errors."""

    score: str | None = None
    source: Source | None = None
    rates: list[Rate]


class _Counts(NamedTuple):
    hits: int
    n: int
    mean: float | None = None


def compare_versions(versions: Sequence[VersionHealth], baseline: str) -> list[RateComparison]:
    if not versions:
        return []
    errors = {each.version: _Counts(each.n_errors, each.n_traces) for each in versions}
    passes: dict[tuple[str, Source], dict[str, _Counts]] = {}
    for each in versions:
        for score in each.metrics:
            counts = _Counts(score.n_passed, score.n_passed + score.n_failed, score.mean)
            passes.setdefault((score.name, score.source), {})[each.version] = counts
    return [
        RateComparison(rates=_rates(errors, baseline, more_is_better=False)),
        *(
            RateComparison(
                score=name, source=source, rates=_rates(counts, baseline, more_is_better=True)
            )
            for (name, source), counts in sorted(passes.items())
            if any(each.n or each.mean is not None for each in counts.values())
        ),
    ]


def _rates(counts: dict[str, _Counts], baseline: str, *, more_is_better: bool) -> list[Rate]:
    base = counts.get(baseline, _Counts(0, 0))

    def rate(version: str, own: _Counts) -> Rate:
        interval = RateInterval.of(own.hits, own.n)
        found = Rate(version=version, count=own.hits, n=own.n, mean=own.mean, interval=interval)
        bounds = rate_difference((own.hits, own.n), (base.hits, base.n))
        if version == baseline:
            found.verdict = "baseline"
        elif bounds and min(own.n, base.n) >= _FEWEST:
            found.difference = own.hits / own.n - base.hits / base.n
            found.difference_interval = RateInterval.model_validate(bounds)
            if bounds.low <= 0 <= bounds.high:
                found.verdict = "unclear"
            else:
                found.verdict = "better" if (bounds.low > 0) == more_is_better else "worse"
        return found

    return [rate(version, own) for version, own in counts.items()]
