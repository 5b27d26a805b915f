from hypothesis import given
from hypothesis import strategies as st

from opengrade_app.alerts import conditions
from opengrade_app.alerts.metrics import Reading
from opengrade_app.alerts.schemas import RuleCreate, Watch

SILENCE = Reading(0, 0)


def watch(**fields):
    usual = {"name": "any", "metric": "traffic", "threshold": 3, "min_samples": 0}
    return Watch.model_validate(RuleCreate(**usual | fields))


def test_an_outage_that_outlasts_its_baseline_has_not_recovered():
    drop = watch(condition="change", operator="lt", threshold=-0.5)
    assert conditions.against_baseline(drop, SILENCE, Reading(9, 9)).state == "firing"
    assert conditions.against_baseline(drop, SILENCE, SILENCE).state == "no_data"
    assert conditions.usable_past(watch(condition="anomaly"), [SILENCE] * 24) == []


def test_a_steady_metric_has_a_spread_of_one_percent():
    found = conditions.against_past(watch(condition="anomaly"), Reading(102, 102), [100] * 5)
    assert (found.state, found.value) == ("ok", 2)


@given(st.floats(-1e100, 1e100), st.lists(st.floats(-1e100, 1e100), min_size=3, max_size=48))
def test_either_direction_is_one_or_the_other(value, past):
    def fires(operator, threshold):
        rule = watch(condition="anomaly", operator=operator, threshold=threshold)
        return conditions.against_past(rule, Reading(value, 1), past).state == "firing"

    assert fires("abs", 3) == (fires("gt", 3) or fires("lt", -3))
