import socket

import pytest

from opengrade_app.errors import Invalid
from tests.evaluators.support import grade

ORDER = {
    "type": "object",
    "required": ["id"],
    "properties": {"id": {"$ref": "#/$defs/id"}, "price": {"multipleOf": 0.01}},
    "$defs": {"id": {"type": "integer", "maximum": 2**70}},
}
BACKTRACKS = "^(a+)+$"
NEAR_MISS = "a" * 50_000 + "!"


@pytest.mark.parametrize(
    ("options", "output", "value"),
    [
        ({"pattern": r"^\d+$"}, "42\n", 1),
        ({"pattern": r"^\d+$"}, 42, 1),
        ({"pattern": "^é.$"}, "é好", 1),
        ({"pattern": "é"}, "É", 0),
        ({"pattern": "é", "case_sensitive": False}, "É", 1),
        ({"pattern": "sk-[a-z]+", "should_match": False}, "Use sk-abc", 0),
        ({"pattern": "sk-[a-z]+", "should_match": False}, "No key", 1),
        ({"pattern": BACKTRACKS}, NEAR_MISS, 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_regex(options, output, value):
    assert grade("regex", options, output=output).value == value


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(", "missing \\)"),
        ("(?=a)", "Look-ahead"),
        (r"\pL{1000}", "smaller repeat"),
        ("a" * 2001, "at most 2000"),
    ],
    ids=range(4),
)
def test_bad_pattern_is_refused(pattern, message):
    with pytest.raises(Invalid, match=message):
        grade("regex", {"pattern": pattern})


@pytest.mark.parametrize(
    ("output", "value", "explanation"),
    [
        ('{"id": 1, "price": 19.99}', 1, "fits"),
        ({"id": 2**70}, 1, "fits"),
        ({"id": 2**70 + 1}, 0, "At /id: "),
        ("{}", 0, '"id" is a required property'),
        ('{"id": NaN}', 0, "not JSON"),
        ("Sure! {}", 0, "not JSON"),
    ],
)
def test_json_schema(output, value, explanation):
    outcome = grade("json_schema", {"schema": ORDER}, output=output)
    assert outcome.value == value
    assert explanation in outcome.explanation


@pytest.mark.parametrize(
    "schema",
    [
        {"additionalProperties": {"pattern": BACKTRACKS}},
        {"propertyNames": {"pattern": BACKTRACKS}},
        {"patternProperties": {BACKTRACKS: {}}, "unevaluatedProperties": False},
    ],
)
def test_pattern_in_a_schema_cannot_backtrack(schema):
    outcome = grade("json_schema", {"schema": schema}, output={NEAR_MISS: NEAR_MISS})
    assert outcome.value == 0
    assert len(outcome.explanation) < 300


def test_recursive_schema():
    tree = {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}
    assert grade("json_schema", {"schema": tree}, output=[[1, [2]]]).value == 1
    assert grade("json_schema", {"schema": tree}, output=[[1, ["x"]]]).value == 0


def test_schema_that_unfolds_without_end_is_refused():
    parts = {f"p{n}": {"anyOf": [{"$ref": f"#/$defs/p{n + 1}"}] * 2} for n in range(20)}
    with pytest.raises(Invalid, match="Simplify"):
        grade("json_schema", {"schema": {"$ref": "#/$defs/p0", "$defs": parts | {"p20": {}}}})


@pytest.mark.parametrize(
    ("schema", "message"),
    [({"type": "text"}, "At /type"), ({"$ref": "#/nope"}, "nope"), ({"pattern": "(?=a)"}, "Look")],
)
def test_bad_schema_is_refused(schema, message):
    with pytest.raises(Invalid, match=message):
        grade("json_schema", {"schema": schema})


def test_other_documents_are_never_fetched(tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"
        for schema in ({"$ref": url}, {"$schema": url}, {"$ref": f"file://{tmp_path}/schema.json"}):
            with pytest.raises(Invalid):
                grade("json_schema", {"schema": schema})
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
