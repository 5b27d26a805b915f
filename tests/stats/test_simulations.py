"""How often the paired test is wrong, on seeded data of known truth. `-s` prints the rates."""

import math

import numpy as np
import pytest

from opengrade_app.stats.paired import compare_pairs

KINDS = ["normal", "five-level", "pass/fail"]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def equally_good(kind, n, random):
    """Two runs of one application on items that vary in difficulty."""
    scores = random.normal(0.7, 0.1, n) + random.normal(0, 0.15, (2, n))
    if kind == "five-level":
        return np.rint(scores.clip(0, 1) * 4) / 4
    return scores.clip(0, 1) if kind == "normal" else (scores > 0.6).astype(float)


def worsened(kind, scores, drop, random):
    """Scores whose expected mean is lower by `drop`, and that are still of their kind."""
    if kind == "normal":
        return scores - drop
    step = 0.25 if kind == "five-level" else 1
    can_fall = scores > 0
    return scores - step * (can_fall & (random.random(len(scores)) < drop / step / can_fall.mean()))


def is_regression(candidate, baseline):
    test = compare_pairs(candidate, baseline)
    return test.shows_difference() and test.delta < 0


def rate_of(trial, trials, name):
    random = np.random.default_rng(list(name.encode()))
    rate = sum(trial(random) for _ in range(trials)) / trials
    print(f"\n{name}: {rate:.2%} of {trials}")
    return rate


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("n", "trials"),
    [(5, 500), (30, 400), *(slow(n, 6000) for n in (5, 6, 7, 8, 10, 15, 20, 50, 100, 200))],
)
def test_false_regressions_are_rare(kind, n, trials):
    def trial(random):
        return is_regression(*equally_good(kind, n, random))

    # A quick run is too short to tell 4% from 4.5%, so it gets two standard errors of slack.
    slack = 2 * math.sqrt(0.045 / trials) if trials < 1000 else 0
    assert rate_of(trial, trials, f"false regressions, {kind}, n={n}") <= 0.045 + slack


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "trials"), [(50, 200), *(slow(n, 2000) for n in (50, 100, 200))])
def test_a_detectable_drop_is_usually_caught(kind, n, trials):
    def trial(random):
        drop = compare_pairs(*equally_good(kind, n, random)).min_detectable_delta
        candidate, baseline = equally_good(kind, n, random)
        return is_regression(worsened(kind, candidate, drop, random), baseline)

    assert rate_of(trial, trials, f"drops caught, {kind}, n={n}") >= 0.7


@pytest.mark.parametrize(("n", "trials"), [(50, 200), *(slow(n, 2000) for n in (50, 100, 200))])
def test_a_detectable_drop_is_usually_caught_when_all_else_ties(n, trials):
    baseline = np.ones(n)
    drop = compare_pairs(baseline, baseline).min_detectable_delta

    def trial(random):
        return is_regression(worsened("pass/fail", baseline, drop, random), baseline)

    assert rate_of(trial, trials, f"drops caught, ties, n={n}") >= 0.7


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize(
    ("n", "trials"),
    [(20, 300), *(slow(n, 3000) for n in (5, 10, 20, 30, 50, 80, 100, 125, 200))],
)
def test_rare_large_losses_do_not_pass_a_small_margin(n, trials, noise):
    def trial(random):
        candidate, baseline = random.normal(0.95, noise, (2, n)).clip(0.9, 1)
        candidate -= 0.9 * (random.random(n) < 0.1)
        return compare_pairs(candidate, baseline).non_inferiority_bound >= -0.03

    assert rate_of(trial, trials, f"margin passed, noise {noise}, n={n}") < 0.03
