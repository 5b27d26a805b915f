import math
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from opengrade_app.stats.proportions import PairedCounts, mcnemar, newcombe, wilson

count = st.integers(0, 400)


def table(e, f, g, h):
    return PairedCounts(both=e, first_only=f, second_only=g, neither=h)


def test_wilson_gives_the_published_intervals(published):
    for case in published("wilson"):
        found = wilson(case["successes"], case["n"], confidence=case["confidence"])
        assert [found.low, found.high] == pytest.approx(case["expected"], abs=case["tolerance"])


def test_newcombe_gives_the_published_intervals(published):
    for case in published("newcombe_paired_method_10"):
        found = newcombe(table(*(case[cell] for cell in "efgh")))
        assert [found.low, found.high] == pytest.approx(case["expected"], abs=case["tolerance"])


def test_mcnemar_gives_the_published_p_values(published):
    for case in published("mcnemar_exact"):
        found = mcnemar(case["f"], case["g"])
        assert found == pytest.approx(case["expected"], abs=case["tolerance"])


def test_no_items_give_no_interval():
    assert wilson(0, 0) is None
    assert newcombe(table(0, 0, 0, 0)) is None


@given(count, count)
def test_wilson_holds_the_rate_and_stays_between_0_and_1(passes, failures):
    n = passes + failures + 1
    found = wilson(passes, n)
    assert 0 <= found.low <= passes / n < found.high <= 1


@given(count, count, count, st.integers(1, 400))
@example(27, 0, 0, 27)
def test_newcombe_holds_the_difference_has_a_width_and_mirrors(e, f, g, h):
    found = newcombe(table(e, f, g, h))
    assert -1 <= found.low < (f - g) / (e + f + g + h) < found.high <= 1
    swapped = newcombe(table(e, g, f, h)).mirrored()
    assert (swapped.low, swapped.high) == pytest.approx((found.low, found.high))


@given(count, count)
@example(0, 0)
@example(177, 38)
@example(0, 900)
@example(2600, 1400)
def test_mcnemar_matches_exact_arithmetic_however_small(f, g):
    tail = Fraction(sum(math.comb(f + g, k) for k in range(min(f, g) + 1)), 2 ** (f + g))
    assert mcnemar(f, g) == pytest.approx(float(min(2 * tail, 1)), rel=1e-10, abs=0)
