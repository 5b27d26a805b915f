"""Whether the candidate is worse than its baseline, and whether the data could tell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from opengrade_app.comparison.coverage import paired_caveat
from opengrade_app.comparison.metrics import describe, why_untested, worsening
from opengrade_app.comparison.pairs import Pairs, pair
from opengrade_app.comparison.schemas import Status
from opengrade_app.comparison.scores import MetricKey, Side
from opengrade_app.comparison.wording import amount, beside, counted
from opengrade_app.gate.checks import make_check, named_metrics, passed_if, why_lacking
from opengrade_app.gate.policy import RegressionRule
from opengrade_app.gate.schemas import Check, CheckStatus
from opengrade_app.stats.corrections import Correction, adjust
from opengrade_app.stats.intervals import tidy
from opengrade_app.stats.paired import PairedTest


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One metric that a regression rule covers, on all items or on a slice."""

    name: str
    pairs: Pairs | None = None
    # Why the rule cannot be checked on it, or does not apply to it.
    problem: str | None = None
    applies: bool = True

    @property
    def test(self) -> PairedTest | None:
        return self.pairs.test if self.pairs and not self.problem else None

    def undecided(self, suffix: str, threshold: float | None) -> Check:
        status = CheckStatus.UNAVAILABLE if self.applies else CheckStatus.SKIPPED
        assert self.problem
        return make_check(f"{self.name}{suffix}", status, self.problem, threshold=threshold)


def covered_metrics(
    names: Sequence[str] | None, candidate: Side, baseline: Side
) -> dict[str, MetricKey | None]:
    """Those named or, so that none can be dropped unseen, all that the baseline has verdicts on."""
    if names:
        return named_metrics(list({**baseline.metrics, **candidate.metrics}), names)
    return {each.name: key for key, each in baseline.metrics.items() if not each.is_diagnostic}


def plan_trials(
    metrics: Mapping[str, MetricKey | None], candidate: Side, baseline: Side, *, required: bool
) -> list[Trial]:
    """Unless `required`, a metric that the baseline skipped throughout does not apply."""
    return [_trial(name, key, candidate, baseline, required) for name, key in metrics.items()]


def adjust_p_values(trials: Sequence[Trial], correction: Correction) -> dict[str, float]:
    """By the trial's name. With no correction there are none, and each interval decides."""
    if correction == Correction.NONE:
        return {}
    p_values = {trial.name: trial.test.p_value for trial in trials if trial.test}
    return dict(zip(p_values, adjust(list(p_values.values()), correction), strict=True))


def check_not_worse(
    trial: Trial, floor: float | None, allow_few: bool, adjusted_p_value: float | None
) -> Check:
    pairs = trial.pairs
    if trial.problem or pairs is None or pairs.delta is None:
        return trial.undecided("", floor)
    clause = describe(pairs, adjusted_p_value)
    status = passed_if(pairs.status(adjusted_p_value) != Status.REGRESSION)
    if pairs.test is None:
        status = CheckStatus.PASSED if allow_few else CheckStatus.UNAVAILABLE
        clause += "; allow_insufficient_n waives the test" if allow_few else ""
    gain = pairs.delta * pairs.sign
    if floor is not None and gain < floor and status == CheckStatus.PASSED:
        status, clause = CheckStatus.FAILED, f"{_past_floor(pairs, gain, floor)}; {clause}"
    # The floor is given as a gain, and is shown in the same terms as the delta beside it.
    threshold = None if floor is None else floor * pairs.sign + 0.0
    return make_check(trial.name, status, clause, actual=pairs.delta, threshold=threshold)


def check_power(trial: Trial, rule: RegressionRule) -> Iterator[Check]:
    """The rules that ask whether there are enough items to rule a loss out."""
    margin = rule.non_inferiority_margin
    for suffix, threshold, check in (
        (".min_detectable_delta", rule.max_detectable_delta, _can_detect),
        (".non_inferiority", None if margin is None else 0.0 - margin, _not_inferior),
    ):
        if threshold is None:
            continue
        name = f"{trial.name}{suffix}"
        if trial.problem or trial.pairs is None:
            yield trial.undecided(suffix, threshold)
        elif trial.test is None:
            status = CheckStatus.SKIPPED if rule.allow_insufficient_n else CheckStatus.UNAVAILABLE
            yield make_check(name, status, why_untested(trial.pairs), threshold=threshold)
        else:
            yield check(name, trial.test, threshold, worsening(trial.pairs))


def _trial(
    name: str, key: MetricKey | None, candidate: Side, baseline: Side, required: bool
) -> Trial:
    check_name = f"regression.{name}"
    theirs = baseline.metrics.get(key) if key else None
    if theirs and not required and theirs.mean is None and not theirs.counts.n_error:
        problem = "the baseline has no score here to fall from"
        return Trial(name=check_name, problem=problem, applies=False)
    if key is None or key not in candidate.metrics:
        return Trial(name=check_name, problem=why_lacking(candidate, name))
    if theirs is None:
        return Trial(name=check_name, problem=why_lacking(baseline, name, role="baseline"))
    pairs = pair(candidate.metrics[key], theirs)
    problem = paired_caveat(pairs) if pairs.is_comparable else None
    if not problem and pairs.n == 0:
        problem = why_untested(pairs)
    return Trial(name=check_name, pairs=pairs, problem=problem)


def _past_floor(pairs: Pairs, gain: float, floor: float) -> str:
    if floor > 0:
        return (
            f"a positive max_delta demands a gain of {amount(floor)}, and the gain is "
            f"{beside(gain, floor)[0]} (to allow a loss, write {amount(-floor)})"
        )
    loss, allowed = beside(-gain, -floor)
    return f"a {worsening(pairs)} of {loss} is more than the {allowed} that max_delta allows"


def _can_detect(name: str, test: PairedTest, wanted: float, change: str) -> Check:
    detectable = tidy(test.min_detectable_delta)
    shown, limit = beside(detectable, wanted)
    clause = f"{counted(test.n, 'paired item')} can detect a {change} of {shown}"
    if detectable <= wanted:
        clause += f", within the {limit} asked for"
    else:
        needed = test.items_needed(wanted)
        clause += f"; {limit} needs {f'about {needed:,}' if needed else 'far more'} items"
    status = passed_if(detectable <= wanted)
    return make_check(name, status, clause, actual=detectable, threshold=wanted)


def _not_inferior(name: str, test: PairedTest, lowest: float, change: str) -> Check:
    bound = tidy(test.non_inferiority_bound)
    loss, margin = beside(-bound, -lowest)
    items = counted(test.n, "paired item")
    if bound >= lowest:
        clause = f"{items} rule out a {change} of more than {margin}"
    else:
        clause = f"{items} leave a {change} of {loss} possible, beyond the margin of {margin}"
    return make_check(name, passed_if(bound >= lowest), clause, actual=bound, threshold=lowest)
