import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app.llm.exchange import Inquiry
from opengrade_app.llm.questions import Basis, Choice, Noul, Score, answer_from
from tests.llm.support import CHAT, inquiry
from tests.model_server import Said

DONE = Score(instructions="How much is done?", criteria=["None", "Some", "All"])
FAULT = Choice(instructions="What is wrong?", criteria={"none": None, "late": None, "lost": None})


def test_confidence_follows_the_published_formulas():
    score = answer_from(DONE, {"1": 0.34, "2": 0.66}, Basis.MEASURED)
    choice = answer_from(FAULT, {"none": 0.9, "late": 0.04, "lost": 0.06}, Basis.MEASURED)
    assert (score.value, score.confidence, score.is_unsure) == (1.66, 0.49, True)
    assert (choice.choice, choice.confidence, choice.is_unsure) == ("none", 0.85, False)


@pytest.mark.parametrize(("yes", "is_unsure"), [(0.34, 0), (0.35, 1), (0.65, 1), (0.66, 0)])
def test_a_noul_near_a_half_is_unsure(yes, is_unsure):
    answer = answer_from(Noul(instructions="?"), {"yes": yes, "no": 1 - yes}, Basis.STATED)
    assert (answer.is_unsure, answer.confidence) == (is_unsure, None)


@given(st.lists(st.floats(1e-9, 1), min_size=3, max_size=3))
def test_any_weights_give_an_answer_within_its_scale(weights):
    answer = answer_from(DONE, dict(zip("012", weights, strict=True)), Basis.MEASURED)
    assert 0 <= answer.value <= 2
    assert 0 <= answer.confidence <= 1
    assert sum(answer.probabilities.values()) == pytest.approx(1)


def test_system_one_s_confidence_is_worked_out_again(ask, stub):
    shares = {"0": 0.0, "1": 0.1, "2": 0.9}
    stub.queue(
        {"done": {"type": "score", "confidence": 7, "legend": None, "probabilities": shares}}
    )
    [reply] = ask([Inquiry(state={"task": "x"}, questions={"done": DONE})], "typesafe")
    answer = reply.value["done"]
    assert (answer["value"], answer["confidence"], answer["basis"]) == (1.9, 0.85, "measured")


@pytest.mark.parametrize("answers", [{}, {"polite": {"noul": 1.4}}, {"polite": {"noul": True}}])
def test_a_missing_or_impossible_answer_from_system_one_is_invalid(ask, stub, answers):
    stub.queue(answers)
    assert (ask([inquiry()], "typesafe")[0].status, len(stub.calls)) == ("invalid", 1)


@pytest.mark.parametrize("provider", CHAT)
def test_without_logprobs_a_probability_is_stated(ask, stub, judgments, provider):
    stub.queue({"q1": {"answer": "No", "probabilities": {"yes": 0.2, "no": 0.8}, "reason": "Curt"}})
    answer = ask([inquiry()], provider)[0].value["polite"]
    assert (answer["value"], answer["basis"], answer["reason"]) == (0.2, "stated", "Curt")
    assert judgments()[0]["result"]["polite"]["basis"] == "stated"


@pytest.mark.parametrize("shares", [{"yes": 0.9, "no": 0.1}, {"yes": 0, "no": 0}, {"no": 80}, None])
def test_stated_probabilities_must_agree_with_the_answer(ask, stub, shares):
    stub.script = lambda call: {"q1": {"answer": "no", "probabilities": shares}}
    assert ask([inquiry()])[0].status == "invalid"


def spelled(opening, token, rivals, rest):
    return Said(tokens=[(opening, {}), (token, rivals), (rest, {})])


@pytest.mark.parametrize(
    "said",
    [
        spelled('{"q1": {"answer": "', "yes", {"yes": 0.2, "Yes": 0.1, "no": 0.1, "I": 0.6}, '"}}'),
        spelled('{"q1":{"answer', '":"yes', {'":"yes': 0.6, '":"no': 0.2, '":': 0.2}, '"}}'),
    ],
)
def test_logprobs_give_a_measured_probability(ask, stub, said):
    stub.queue(said)
    answer = ask([inquiry()])[0].value["polite"]
    assert (answer["value"], answer["basis"]) == (0.75, "measured")


def test_a_token_that_two_options_begin_with_measures_nothing(ask, stub):
    rest = f'ate", "probabilities": {json.dumps({"late": 0.7, "lost": 0.3})}}}}}'
    stub.queue(spelled('{"q1": {"answer": "', "l", {"l": 0.9, "none": 0.1}, rest))
    answer = ask([Inquiry(state={}, questions={"fault": FAULT})])[0].value["fault"]
    assert (answer["probabilities"]["late"], answer["basis"]) == (0.7, "stated")
