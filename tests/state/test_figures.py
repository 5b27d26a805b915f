import pytest
from hypothesis import given
from hypothesis import strategies as st

from state import charts, figures


@pytest.mark.parametrize(
    ("word", "value", "expected"),
    [
        (figures.percent, 1 / 100_000, "<0.1%"),
        (figures.percent, 1 - 1 / 100_000, ">99.9%"),
        (figures.percent, 0.5, "50%"),
        (figures.duration, 999.7, "1.00 s"),
        (figures.duration, 59_999, "1 min"),
        (figures.duration, 5_400_000, "1 h 30 min"),
        (figures.dollars, 0.00136, "$0.00136"),
        (figures.dollars, 1e-9, "<$0.00001"),
        (figures.dollars, 1234.5, "$1,234.50"),
        (figures.compact, 999_999_999, "1.0B"),
        (figures.score, None, "–"),
        (figures.score, 0.00002, "2e−05"),
        (figures.p_value, 1.22002e-22, "p = 1.22e-22"),
    ],
)
def test_figures_at_their_edges(word, value, expected):
    assert word(value) == expected


def test_the_ends_of_an_interval_are_written_alike():
    assert figures.score_range(-0.812, -5.6e-5) == "−0.812 to −0.000"
    assert figures.score_range(2e-5, 4e-5) == "+2e−05 to +4e−05"


@given(st.lists(st.floats(-1e12, 1e12), min_size=3, max_size=3).map(sorted))
def test_an_interval_stays_on_its_axis_and_on_its_side_of_zero(values):
    low, point, high = values
    drawn = charts.interval(low, point, high, reach=charts.round_up(max(-low, high)))
    assert 0 <= drawn.low <= drawn.point <= drawn.high <= 100
    assert drawn.low >= 50 if low >= 0 else drawn.low <= 50
