import dataclasses
import datetime
import enum
import json
from unittest import mock

import numpy as np
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade.evaluation.git import without_credentials
from opengrade.settings import slug_of
from opengrade.values import dumps, to_json, to_traced
from opengrade_app.projects.service import slugify

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)
ANYTHING = st.recursive(
    st.floats() | st.binary() | st.datetimes() | st.text(st.characters()) | st.builds(object),
    lambda inner: (
        st.tuples(inner, inner) | st.dictionaries(st.floats() | st.tuples(st.binary()), inner)
    ),
)


@given(JSON)
def test_json_stays_as_it_is(value):
    assert to_json(value) == value


@given(ANYTHING)
def test_anything_becomes_strict_json_in_utf8(value):
    for converted in (to_json(value), to_traced(value)):
        json.dumps(converted, allow_nan=False, ensure_ascii=False).encode()
        assert json.loads(dumps(converted)) == converted


def test_common_classes_keep_their_content():
    @dataclasses.dataclass
    class Order:
        day: datetime.date
        card: str = dataclasses.field(repr=False)

    class Reply(pydantic.BaseModel):
        size: enum.Enum("Size", {"BIG": "big"})

    value = [Order(datetime.date(2025, 1, 2), "4111"), Reply(size="big"), np.arange(2), {2, 1}]
    assert to_traced(value) == [{"day": "2025-01-02"}, {"size": "big"}, [0, 1], [1, 2]]


def test_nothing_is_consumed_or_called():
    numbers, stand_in = iter([1, 2]), mock.Mock()
    assert to_traced([numbers, stand_in]) == ["<list_iterator>", "<Mock>"]
    assert (list(numbers), stand_in.mock_calls) == ([1, 2], [])


def test_cycles_and_explosions_are_cut_short():
    loop, doubling = [], ["x"]
    loop.append(loop)
    for _ in range(60):
        doubling = [doubling, doubling]
    assert to_json(loop) == ["…"]
    assert len(dumps(to_traced(doubling))) < 1_000_000


def test_a_trace_hides_what_is_named_like_a_secret():
    value = {
        "OPENAI_API_KEY": "k",
        "headers": {"Authorization": "b"},
        "max_tokens": 5,
        "token": "a",
    }
    assert to_traced(value) == value | {
        "OPENAI_API_KEY": "[hidden]",
        "headers": {"Authorization": "[hidden]"},
    }


@given(st.text(max_size=250))
def test_a_projects_slug_is_the_servers(name):
    assert slug_of(name) == slugify(name)


@pytest.mark.parametrize(
    ("remote", "kept"),
    [
        ("https://example.com/a/b.git", "https://example.com/a/b.git"),
        ("https://token@example.com/a/b.git", "https://example.com/a/b.git"),
        ("https://me:p@ss/w?rd@example.com/a", "https://example.com/a"),
        ("https://example.com/a?access_token=t", "https://example.com/a"),
        ("ssh://me:secret@example.com/a", "ssh://example.com/a"),
        ("me:secret@example.com:a/b.git", "example.com:a/b.git"),
        ("git@example.com:a/b.git", "git@example.com:a/b.git"),
    ],
)
def test_a_remote_loses_its_credentials(remote, kept):
    assert without_credentials(remote) == kept
