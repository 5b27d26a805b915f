import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app.stats.paired import compare_pairs, mean_of

Z = 2.8016
score = st.integers(0, 100).map(lambda value: value / 100)
pairs = st.lists(st.tuples(score, score), min_size=5, max_size=80).map(
    lambda rows: tuple(np.array(rows).T)
)


def ties(n, value=1.0):
    return compare_pairs(np.full(n, value), np.full(n, value))


def test_under_five_pairs_cannot_say():
    assert ties(4) is None
    assert ties(5).delta == 0


def test_single_passes_and_fails_get_newcombe_and_all_else_the_bootstrap():
    candidate, baseline = np.array([1.0, 1, 1, 0, 1, 1]), np.array([0.0, 1, 0, 0, 1, 0])
    assert compare_pairs(candidate, baseline).method == "newcombe"
    assert compare_pairs(candidate, baseline).p_value == 0.25
    assert compare_pairs(candidate, baseline, repeated=True).method == "bootstrap"
    assert compare_pairs(candidate, baseline / 2).method == "bootstrap"


def test_a_sure_difference_under_a_hundredth_is_trivial():
    baseline = np.linspace(0.2, 0.8, 50)
    assert compare_pairs(baseline - 0.009, baseline).excludes_zero
    assert not compare_pairs(baseline - 0.009, baseline).shows_difference()
    assert compare_pairs(baseline - 0.01, baseline).shows_difference()


def test_an_adjusted_p_value_decides_in_place_of_the_interval():
    test = compare_pairs(np.zeros(20), np.ones(20))
    assert test.shows_difference(0.05)
    assert not test.shows_difference(0.051)


def test_float_noise_is_a_tie():
    test = compare_pairs(np.full(30, 0.1 + 0.2), np.full(30, 0.3))
    assert (test.delta, test.p_value, test.excludes_zero) == (0, 1, False)


def test_a_mean_is_exact_where_a_bound_would_notice():
    assert mean_of(np.array([0.7, 0.8, 0.9] * 7)) == 0.8
    assert mean_of(np.array([0.1, 0.2, -0.3])) == 0
    assert mean_of(np.array([])) is None


def test_what_ties_can_detect():
    assert ties(20).min_detectable_delta == pytest.approx(0.28, abs=0.005)
    assert ties(100).min_detectable_delta == pytest.approx(0.07, abs=0.005)


@given(pairs)
def test_the_detectable_drop_solves_its_equation(pair):
    differences = pair[0] - pair[1]
    shift = abs(differences.mean())
    variance = max(differences.var(ddof=1) - shift * (1 - shift), 0)
    d = compare_pairs(*pair).min_detectable_delta
    assert len(differences) * d**2 == pytest.approx(Z**2 * (variance + d * (1 - d)))


@given(pairs)
def test_items_needed_is_the_inverse_of_the_detectable_drop(pair):
    test = compare_pairs(*pair)
    assert test.items_needed(test.min_detectable_delta * (1 + 1e-9)) == test.n
    assert test.items_needed(test.min_detectable_delta * (1 - 1e-9)) == test.n + 1
    assert test.items_needed(0) is None


def test_the_detectable_drop_is_in_the_units_of_the_scores():
    candidate, baseline = np.random.default_rng(0).integers(0, 5, (2, 60)) / 4
    on_its_own_scale = compare_pairs(candidate * 4 + 1, baseline * 4 + 1).min_detectable_delta
    assert on_its_own_scale == pytest.approx(
        4 * compare_pairs(candidate, baseline).min_detectable_delta
    )


@pytest.mark.parametrize("value", [1.0, 0.75])
def test_ties_prove_a_margin_of_three_hundredths_only_from_125_items(value):
    assert ties(124, value).non_inferiority_bound < -0.03 <= ties(125, value).non_inferiority_bound


def test_where_lower_is_better_the_bound_is_on_the_rise():
    baseline = np.linspace(100, 900, 40)
    test = compare_pairs(baseline * 1.1, baseline, higher_is_better=False)
    assert test.delta == 50
    assert test.non_inferiority_bound == -test.interval.high


@given(pairs, st.randoms())
def test_the_order_of_the_items_changes_nothing(pair, random):
    order = random.sample(range(len(pair[0])), len(pair[0]))
    assert compare_pairs(pair[0][order], pair[1][order]) == compare_pairs(*pair)


def test_the_slow_part_of_scipy_is_not_imported():
    code = "import sys, opengrade_app.stats.paired; sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
