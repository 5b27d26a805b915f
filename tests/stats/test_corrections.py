import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app.stats.corrections import Correction, adjust


def test_the_published_adjusted_p_values(published):
    for case in published("adjusted_p_values"):
        found = adjust(case["p"], Correction(case["method"]))
        assert found == pytest.approx(case["expected"], abs=case["tolerance"])


def test_the_published_numbers_of_rejections(published):
    for case in published("rejection_counts"):
        found = adjust(case["p"], Correction(case["method"]))
        assert sum(p <= case["alpha"] for p in found) == case["expected"]


@given(st.lists(st.floats(0, 1), max_size=30))
def test_each_correction_is_at_least_as_strict_as_the_one_before(p_values):
    order = ["none", "benjamini_hochberg", "holm", "bonferroni"]
    found = [adjust(p_values, Correction(name)) for name in order]
    assert found[0] == p_values
    for none, hochberg, holm, bonferroni in zip(*found, strict=True):
        assert none <= hochberg <= holm + 1e-15
        assert holm <= bonferroni <= 1


@given(st.lists(st.floats(0, 1), max_size=30), st.sampled_from(Correction))
def test_order_does_not_matter(p_values, correction):
    assert adjust(p_values[::-1], correction)[::-1] == adjust(p_values, correction)
