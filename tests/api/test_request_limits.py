import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app import jsontext, limits

JSON = {"content-type": "application/json"}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"name": NaN}', "NaN"),
        (b'{"name": -Infinity}', "Infinity"),
        (b'{"name": 1e400}', "too large"),
        (b"[" * 100_000 + b"]" * 100_000, "nested"),
        (b'{"name": ', "not valid JSON"),
    ],
    ids=["nan", "infinity", "overflow", "deep", "cut"],
)
def test_json_that_cannot_be_stored_is_422(api, body, words):
    answer = api.post("/projects", content=body, headers=JSON)
    assert answer.status_code == 422
    assert words in answer.json()["detail"]


@pytest.mark.parametrize("chunked", [False, True])
def test_oversized_body_is_413(api, chunked):
    parts = [b" " * limits.MIB] * (limits.BODY_BYTES // limits.MIB + 1)
    answer = api.post(
        "/projects", content=iter(parts) if chunked else b"".join(parts), headers=JSON
    )
    assert answer.status_code == 413
    assert "64 MiB" in answer.json()["detail"]


def test_a_compressed_body_is_415(api):
    headers = JSON | {"content-encoding": "gzip"}
    answer = api.post("/projects", content=gzip.compress(b'{"name": "a"}'), headers=headers)
    assert answer.status_code == 415
    assert "OTLP" in answer.json()["detail"]


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(json_values)
def test_any_json_is_read_as_itself_less_what_cannot_be_stored(value):
    text = json.dumps(value)
    assert jsontext.loads(text) == jsontext.storable_value(json.loads(text))
