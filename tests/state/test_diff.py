import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.diff import diff_of


def marked(change):
    marks = {"same": "{}", "removed": "[-{}]", "added": "[+{}]", "hidden": "<{}>"}
    return "".join(marks[piece.side].format(piece.text) for piece in change.pieces)


def changes(before, after):
    return {change.path: marked(change) for change in diff_of(before, after).changes}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("Refunds take 5 days.", "Refunds take 10 days.", "Refunds take [-5][+10] days."),
        ("the quick brown fox", "the slow red fox", "the [-quick brown][+slow red] fox"),
        ("退款需要五天", "退款需要十天", "退款需要[-五][+十]天"),
        (None, "An answer", "[+An answer]"),
        (4, "4", '[-4][+"4"]'),
    ],
)
def test_text_is_compared_by_word(before, after, expected):
    assert changes(before, after) == {"": expected}


def test_a_name_changes_as_one():
    assert changes({"version": "1.0.0"}, {"version": "1.1.0"}) == {"version": "[-1.0.0][+1.1.0]"}


def test_json_is_compared_by_key():
    before = {"model": {"name": "small one", "seed": 1, "json": True}, "id": 9007199254740993}
    after = {"id": 9007199254740992, "model": {"name": "large one", "json": 1, "top_p": None}}
    assert changes(before, after) == {
        "model.name": "[-small][+large] one",
        "model.seed": "[-1]",
        "model.json": "[-true][+1]",
        "model.top_p": "[+null]",
        "id": "[-9007199254740993][+9007199254740992]",
    }
    assert changes('{"a": 1, "b": 2}', {"b": 2, "a": 1}) == {}


def test_an_inserted_entry_is_one_change():
    assert changes({"stop": ["a", "b"]}, {"stop": ["x", "a", "b"]}) == {"stop[0]": '[+"x"]'}


@given(*[st.text("ab .\n語", max_size=60)] * 2)
def test_both_texts_can_be_read_back(before, after):
    pieces = [piece for change in diff_of(before, after).changes for piece in change.pieces]
    if before == after:
        assert pieces == []
    else:
        assert "".join(piece.text for piece in pieces if piece.side != "added") == before
        assert "".join(piece.text for piece in pieces if piece.side != "removed") == after


def test_a_change_deep_in_a_long_text_is_found():
    before = "".join(f"This is sentence {number}.\n" for number in range(50_000))
    shown = diff_of(before, before.replace("sentence 31337.", "the odd one."))
    assert not shown.is_cut
    assert "[+This is the odd one.]" in marked(shown.changes[0])
    assert len(marked(shown.changes[0])) < 2000


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a b " * 250_000, "b c a " * 250_000),
        ("x a " * 2400, "x b " * 2400),
        (dict.fromkeys(map(str, range(5000)), 0), dict.fromkeys(map(str, range(5000)), 1)),
    ],
    ids=["long", "many edits", "many keys"],
)
def test_a_huge_difference_is_cut_and_says_so(before, after):
    shown = diff_of(before, after)
    pieces = [piece for change in shown.changes for piece in change.pieces]
    assert shown.is_cut
    assert {"removed", "added"} <= {piece.side for piece in pieces}
    assert len(pieces) <= 2000
    assert sum(len(piece.text) for piece in pieces) <= 40_000
