import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.evaluators.support import grade


def every_way_to_match(expected, output):
    sample = {
        "output": output,
        "expected": expected,
        "metadata": {"must_contain": [expected]},
    }
    kinds = ("exact_match", "contains", "must_contain", "numeric_match")
    overlap = grade("source_overlap", output=expected, context=[{"text": str(output)}])
    return {overlap.value, *(grade(kind, **sample).value for kind in kinds)}


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        *[("4", other) for other in ("42", "14", "4.2", "0.4", ".4", "4,000", "1/4", "4e3", 42)],
        *[("5", other) for other in ("-5", "−5", "–5", "It is -5.", "-$5", "$-5", "是-5", -5)],
        ("-5", "5"),
        ("-5", "10-5"),
        ("42", "4²"),
        ("50", "3,50"),
        ("3,50", "4,50"),
        ("1 000", "2 000"),
        (4, "42"),
        ("9007199254740993", "9007199254740992"),
    ],
)
def test_another_number_never_matches(expected, output):
    assert every_way_to_match(expected, output) == {0}


@given(st.integers(), st.integers())
def test_integers_match_only_themselves(expected, output):
    assert every_way_to_match(str(expected), str(output)) == {expected == output}


@pytest.mark.parametrize(
    ("expected", "output", "value"),
    [
        ("Paris", " Paris\n", 1),
        ("Paris", "paris", 0),
        ("it's a café", "it’s a\u00a0cafe\u0301", 1),
        ({"a": 1, "b": [2]}, '{"b": [2.0], "a": 1}', 1),
        ('{"a": 1, "b": 2}', '{"b":2,"a":1}', 1),
        ({"a": 1}, {"a": True}, 0),
        ({"a": 1}, "not JSON", 0),
        (4, "4", 1),
        ("007", "7", 0),
        ("1.10", "1.1", 0),
        (False, False, 1),
        (0, 0, 1),
        (" ", "", None),
    ],
)
def test_exact_match(expected, output, value):
    assert grade("exact_match", expected=expected, output=output).value == value


@pytest.mark.parametrize(
    ("expected", "output", "value"),
    [
        ("refund", "REFUNDS take a week", 1),
        ("30 days", "within 30\ndays.", 1),
        ("30 days", "within 130 days", 0),
        ("4", "Not 42, but 4.", 1),
        ("4", "1,4,9", 1),
        ("5", "It costs $5, or 3-5 in bulk", 1),
        ("19", "COVID-19", 1),
        ("v4", "v42", 0),
        ("4", "version 1.4.2", 0),
        ("a.c", "abc", 0),
    ],
)
def test_contains(expected, output, value):
    assert grade("contains", expected=expected, output=output).value == value


def test_case_can_matter_or_not():
    assert grade("exact_match", {"case_sensitive": False}, expected="ß", output="SS").value == 1
    assert grade("contains", {"value": "OK", "case_sensitive": True}, output="ok").value == 0


def test_must_contain_joins_the_config_and_the_item():
    outcome = grade(
        "must_contain",
        {"phrases": ["hello"]},
        output="Hello, a refund is due",
        metadata={"must_contain": "refund|30 days"},
    )
    assert (outcome.value, outcome.explanation) == (0, "Missing “30 days”.")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("3 and 4, so 7.", "7"),
        ("$1,234.50", "1234.5"),
        ("1.234,50 €", "1234.5"),
        ("1\u202f234\u202f567", "1,234,567"),
        ("₹12,34,567", "1234567"),
        ("CHF 1'234", "1234"),
        (r"\boxed{1{,}234}", "1234"),
        ("3,50", "3.5"),
        ("0,125", "0.125"),
        ("a loss of -$20", "-20"),
        ("x=−3", "-3"),
        ("(-.5)", "-0.5"),
        ("10-15", "15"),
        ("10%–15%", "15"),
        ("GPT-4", "4"),
        ("Answer:\n- 5", "5"),
        ("wait...5", "5"),
        ("1,2,3", "3"),
        ("18 kg of CO2", "18"),
        ("USD18", "18"),
        ("1.5e-3", "0.0015"),
        ("3/4", "0.75"),
        (r"-\frac{1}{2}", "-0.5"),
        ("４２", "42"),
        ("٤٢", "42"),
        ("18\n" + "and no more numbers\n" * 20, "Nine twice.\n#### 18"),
        ({"total": 12, "unit": "kg"}, 12.0),
        (1e21, "1000000000000000000000"),
    ],
)
def test_numeric_match_reads(output, expected):
    assert grade("numeric_match", output=output, expected=expected).value == 1


@pytest.mark.parametrize(
    ("options", "output", "expected", "value"),
    [
        ({}, "7, not 8", "7", 0),
        ({}, "none", "7", 0),
        ({}, "1/0", "0", 0),
        ({}, "7", "seven", None),
        ({}, "0.1" + "0" * 100 + "1", "0.1", 0),
        ({}, "1.234", "1234", 0),
        ({"decimal_comma": True}, "1.234", 1234, 1),
        ({"decimal_comma": True}, "1,234", 1.234, 1),
        ({"tolerance": 0.1}, "0.4", "0.3", 1),
        ({"tolerance": 0.1}, "0.41", "0.3", 0),
        ({"relative_tolerance": 0.01}, "-202", "-200", 1),
        ({"relative_tolerance": 0.01}, "-203", "-200", 0),
    ],
)
def test_numeric_match_options(options, output, expected, value):
    assert grade("numeric_match", options, output=output, expected=expected).value == value


@given(st.decimals(-(10**12), 10**12, places=2))
def test_formatted_amount_matches_its_value(amount):
    output = f"Step 1 gives {'-' if amount < 0 else ''}${abs(amount):,}."
    assert grade("numeric_match", output=output, expected=str(amount)).value == 1


def test_numeric_match_reproduces_the_gsm8k_flags(shared):
    lines = (shared / "data/gsm8k_four_models.jsonl").read_text().splitlines()
    counts = json.loads((shared / "data/expected.json").read_text())["gsm8k"]["correct"]
    found = dict.fromkeys(counts, 0)
    for row in map(json.loads, lines):
        for model, output in row["outputs"].items():
            value = grade("numeric_match", output=output["text"], expected=row["expected"]).value
            assert value == output["correct"]
            found[model] += value
    assert found == counts
