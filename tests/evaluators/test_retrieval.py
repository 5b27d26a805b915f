import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.evaluators.support import grade

MEASURES = ("hit_at_k", "recall_at_k", "mrr", "precision_at_k", "ndcg")


def scores(retrieved, expected, **options):
    sample = {
        "context": {"documents": [{"id": id, "text": "text"} for id in retrieved]},
        "metadata": {"expected_doc_ids": expected},
    }
    return [grade(kind, options, **sample).value for kind in MEASURES]


def test_worked_example():
    ndcg = (1 / math.log2(3) + 1 / math.log2(5)) / (1 + 1 / math.log2(3) + 1 / 2)
    assert scores("xaybzc", ["a", "b", "c"]) == pytest.approx([1, 2 / 3, 1 / 2, 2 / 5, ndcg])


@pytest.mark.parametrize(
    ("retrieved", "expected", "values"),
    [
        ("xya", ["a"], [0, 0, 0, 0, 0]),
        ("", ["a"], [0, 0, 0, 0, 0]),
        ("ab", ["b", "a", "a"], [1, 1, 1, 1, 1]),
        ("ab", "a | b", [1, 1, 1, 1, 1]),
        ([7, "8"], ["7", 8.0], [1, 1, 1, 1, 1]),
        ([42, -4], 4, [0, 0, 0, 0, 0]),
        ([0], [0], [1, 1, 1, 0.5, 1]),
        ("aab", ["a", "b"], [1, 0.5, 1, 0.5, 1 / (1 + 1 / math.log2(3))]),
        ([None, None], ["a"], [None] * 5),
        ("ab", [], [None] * 5),
    ],
)
def test_top_two(retrieved, expected, values):
    assert scores(retrieved, expected, k=2) == pytest.approx(values)


@given(st.lists(st.integers(0, 5)), st.lists(st.integers(0, 5), min_size=1), st.integers(1, 8))
def test_scores_stay_in_range_and_ignore_the_type_of_an_id(retrieved, expected, k):
    values = scores(retrieved, expected, k=k)
    assert all(0 <= value <= 1 for value in values)
    assert values == scores(retrieved, [str(id) for id in expected], k=k)


def test_explanation_names_what_is_missing():
    outcome = grade("recall_at_k", context=["x", "a"], metadata={"expected_doc_ids": ["a", "b"]})
    assert outcome.explanation == "1 of 2 expected in the top 5, first at rank 2. Missing “b”."


@pytest.mark.parametrize(
    ("answer", "passage", "value"),
    [
        ("The CAT sat!", "the cat, it sat.", 1),
        ("the cat flew off", "The category sat off-site", 0.5),
        ("It’s a café", "it's a cafe\u0301", 1),
        ("wait 4 days", "wait 42 days, or 4.5, or -4", 2 / 3),
        ("Москва — столица", "МОСКВА", 0.5),
        ("किताब मेज़", "किताब माज़", 0.5),
        ("東京は首都", "日本の首都は東京です", 0.5),
        ("猫", "黑猫在家", 1),
        ("", "anything", 0),
        ("words", "", None),
    ],
)
def test_source_overlap(answer, passage, value):
    documents = [{"id": "a", "text": passage}]
    assert grade("source_overlap", output=answer, context=documents).value == value


def test_answer_with_nothing_retrieved_has_no_overlap():
    assert grade("source_overlap", output="Made up.", context=[]).value == 0
