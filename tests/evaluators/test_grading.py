import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app.evaluators.kinds import KINDS, list_kinds, parse_config
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Direction, Label, Metric, verdict
from tests.evaluators.support import grade
from tests.strategies import json_values

PASS, FAIL, ERROR, SKIPPED = Label
CHECKS = [name for name, kind in KINDS.items() if kind.type == "deterministic"]
REQUIRED = {"regex": {"pattern": "a"}}


@pytest.mark.parametrize(
    ("direction", "threshold", "value", "given_label", "label"),
    [
        ("higher", 0.5, 0.5, None, PASS),
        ("higher", 0.5, 0.4, None, FAIL),
        ("higher", 0.5, 0.4, PASS, FAIL),
        ("higher", 0.5, 0.9, FAIL, FAIL),
        ("higher", 0.5, 0.9, ERROR, ERROR),
        ("higher", 0.5, 0.1, SKIPPED, SKIPPED),
        ("higher", 0.5, None, PASS, PASS),
        ("higher", 0.5, None, None, None),
        ("higher", 0, 0, None, PASS),
        ("higher", None, 0, None, FAIL),
        ("higher", None, 0, PASS, PASS),
        ("higher", None, -0.1, None, PASS),
        ("lower", 200, 200, None, PASS),
        ("lower", 200, 201, PASS, FAIL),
        ("lower", None, 0, None, PASS),
        ("lower", None, 0.1, None, FAIL),
    ],
)
def test_verdict(direction, threshold, value, given_label, label):
    assert verdict(Metric("m", Direction(direction), threshold), value, given_label) == label


@pytest.mark.parametrize("kind", CHECKS)
def test_failed_application_gets_the_worst_score(kind):
    outcome = grade(kind, REQUIRED.get(kind, {}) | {"threshold": 0}, failure="Timed out")
    assert (outcome.value, outcome.label) == (0, FAIL)
    assert "Timed out" in outcome.explanation


def test_missing_output_fails_even_a_check_that_it_would_satisfy():
    assert grade("regex", {"pattern": "secret", "should_match": False}).label == FAIL


@pytest.mark.parametrize("kind", sorted(set(CHECKS) - {"regex", "json_schema"}))
def test_missing_reference_or_figure_is_skipped(kind):
    outcome = grade(kind, output="An answer.")
    assert (outcome.value, outcome.label) == (None, SKIPPED)
    assert outcome.explanation


def test_check_that_raises_gives_an_error_and_spares_the_other_samples():
    grader = parse_config({"kind": "exact_match"}).grader("match")
    [[broken], [fine]] = grader.grade(
        [Sample(output=object(), expected="a"), Sample(output="a", expected="a")]
    )
    assert (broken.value, broken.label, fine.label) == (None, ERROR, PASS)


@given(output=json_values, expected=json_values, value=json_values)
def test_no_json_breaks_any_kind(output, expected, value):
    keys = ("documents", "tool_calls", "latency_ms", "total_tokens", "cost_usd")
    sample = {
        "output": output,
        "expected": expected,
        "context": dict.fromkeys(keys, value),
        "metadata": {"expected_doc_ids": expected, "must_contain": value},
    }
    for kind in CHECKS:
        outcome = grade(kind, REQUIRED.get(kind), **sample)
        assert outcome.label == SKIPPED or 0 <= outcome.value <= 1, outcome


def test_every_kind_can_be_drawn_as_a_form():
    for kind in list_kinds():
        assert kind.title != kind.kind and kind.description
        for field in kind.config_schema["properties"].values():
            assert field["title"] and field["description"]


@pytest.mark.parametrize(
    ("kind", "options", "context", "value"),
    [
        ("latency", {"max_ms": 100}, {"latency_ms": 100}, 1),
        ("latency", {"max_ms": 100}, {"latency_ms": 100.5}, 0),
        ("latency", {}, {"latency_ms": True}, None),
        ("token_usage", {"max_tokens": 10}, {"total_tokens": 11}, 0),
        ("token_usage", {"max_tokens": 10}, {"total_tokens": 10**400}, None),
        ("cost", {"max_usd": 0}, {"cost_usd": 0}, 1),
        ("cost", {}, {"cost_usd": None}, None),
        ("tool_call_success", {}, {"tool_calls": [{"name": "a", "error": None}, "b"]}, 1),
        ("tool_call_success", {}, {"tool_calls": [{"name": "a"}, {"success": False}]}, 0),
        ("tool_call_success", {}, {"tool_calls": [{"name": "a", "error": "timeout"}]}, 0),
        ("tool_call_success", {}, {"tool_calls": [{"name": "a", "status": "ERROR"}]}, 0),
        ("tool_call_success", {}, {"tool_calls": []}, None),
    ],
)
def test_usage(kind, options, context, value):
    assert grade(kind, options, output="ok", context=context).value == value


@given(st.floats(0, 1))
def test_threshold_decides_the_label(threshold):
    sample = {"context": [{"id": "a"}], "metadata": {"expected_doc_ids": ["a", "b"]}}
    outcome = grade("recall_at_k", {"threshold": threshold}, **sample)
    assert outcome.label == (PASS if threshold <= 0.5 else FAIL)
