import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from opengrade_app.stats.means import bootstrap, paired_t

differences = st.lists(st.integers(-100, 100), min_size=2, max_size=60).map(
    lambda values: np.array(values) / 100
)

SHAPES = {
    "normal": lambda random, n: random.normal(0.02, 0.2, n),
    "five levels": lambda random, n: random.integers(-4, 5, n) / 4,
    "skewed": lambda random, n: random.lognormal(0, 2.5, n),
    "rare losses": lambda random, n: random.normal(0, 0.001, n) - (np.arange(n) < 3),
    "one outlier": lambda random, n: random.normal(0, 1, n) + 300 * (np.arange(n) == 0),
}


def test_one_difference_cannot_say():
    assert bootstrap(np.array([0.3])) is None
    assert paired_t(np.array([0.3])) is None


@pytest.mark.parametrize("n", [30, 1500])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_interval_is_that_of_resampling_every_item(shape, n):
    random = np.random.default_rng(n)
    values = SHAPES[shape](random, n)
    means = [random.choice(values, n).mean() for _ in range(8000)]
    tail = stats.norm.cdf(-math.sqrt(n / (n - 1)) * stats.t.ppf(0.975, n - 1))
    low, high = np.quantile(means, [tail, 1 - tail])

    found = bootstrap(values)

    assert (found.low, found.high) == pytest.approx((low, high), abs=0.08 * (high - low))


@given(differences, st.randoms())
def test_order_and_float_noise_do_not_change_the_interval(values, random):
    shuffled = np.array(random.sample(list(values), len(values)))
    assert bootstrap(shuffled) == bootstrap(values)
    noisy, clean = bootstrap(values * 3 / 3 * (1 + 2e-16)), bootstrap(values)
    assert (noisy.low, noisy.high) == pytest.approx((clean.low, clean.high), abs=1e-10)


@given(differences.filter(lambda values: abs(values.sum()) > 1e-9))
def test_swapping_the_sides_mirrors_the_interval(values):
    found = bootstrap(values)
    assert bootstrap(-values) == found.mirrored()
    assert values.min() - 1e-9 <= found.low <= values.mean() + 1e-9
    assert values.max() + 1e-9 >= found.high >= values.mean() - 1e-9


def test_memory_is_a_few_copies_of_the_items():
    values = np.random.default_rng(0).normal(size=100_000)
    tracemalloc.start()
    found = bootstrap(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * values.nbytes
    assert found.high - found.low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.06)


@given(differences.filter(lambda values: np.ptp(values) > 0))
def test_paired_t_agrees_with_scipy(values):
    assert paired_t(values) == pytest.approx(stats.ttest_1samp(values, 0).pvalue, rel=1e-9)


def test_equal_differences_get_the_sign_test():
    assert paired_t(np.zeros(10)) == 1
    assert paired_t(np.array([0.8 - 0.6, 0.5 - 0.3] * 5)) == pytest.approx(2 / 2**10)
