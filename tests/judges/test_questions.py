import pytest

QUESTIONS = {
    "polite": {"type": "noul", "instructions": "Is `final_output` polite?"},
    "blame": {"type": "noul", "instructions": "Does it blame?", "criteria": {"true": "It does"}},
    "empathy": {"type": "score", "instructions": "How much?", "criteria": ["No", "Some", "Much"]},
    "flaw": {
        "type": "choice",
        "instructions": "Which?",
        "criteria": {"none": "Fine", "curt": None},
    },
}
COMPOSITE = {
    "name": "tone_quality",
    "terms": [
        {"q": "polite", "weight": 2, "transform": "noul"},
        {"q": "blame", "weight": 1, "transform": "noul_inverted"},
        {"q": "empathy", "weight": 1, "transform": "score_norm"},
        {"q": "flaw", "weight": 1, "transform": "choice_is", "option": "none"},
    ],
    "pass": [{"q": "polite", "op": ">=", "value": 0.5}, {"q": "empathy", "op": ">=", "value": 1.5}],
    "passName": "tone_passed",
}
TONE = {"kind": "questions", "questions": QUESTIONS, "composite": COMPOSITE}
SHARES = [
    {"yes": 0.9, "no": 0.1},
    {"yes": 0.4, "no": 0.6},
    {"0": 0, "1": 0.8, "2": 0.2},
    {"none": 0.1, "curt": 0.9},
]
FROM_SYSTEM_ONE = {
    "polite": {"noul": 0.9},
    "blame": {"noul": 0.4},
    "empathy": {"probabilities": SHARES[2]},
    "flaw": {"probabilities": SHARES[3]},
}
FROM_CHAT = {
    f"q{number}": {"answer": max(shares, key=shares.get), "probabilities": shares}
    for number, shares in enumerate(SHARES, 1)
}


@pytest.mark.parametrize(
    ("provider", "reply", "basis"),
    [
        ("typesafe", FROM_SYSTEM_ONE, "measured"),
        ("openai", FROM_CHAT, "stated"),
        ("anthropic", FROM_CHAT, "stated"),
    ],
)
def test_any_provider_gives_the_same_scores(api, preview, model, provider, reply, basis):
    api.put("/settings/llm", json=model.settings(provider))
    model.queue(reply)
    scores = {each["metric"]: each for each in preview(TONE, input="Hi", output="No.")["scores"]}
    assert {name: (each["score"], each["label"]) for name, each in scores.items()} == {
        "tone_quality": ((2 * 0.9 + 0.6 + 0.6 + 0) / 5, None),
        "tone_passed": (0, "FAIL"),
        "polite": (0.9, None),
        "blame": (0.4, None),
        "empathy": (1.2, None),
        "flaw": (None, None),
    }
    assert scores["flaw"]["text_value"] == "curt"
    assert scores["tone_passed"]["explanation"] == "Not met: empathy >= 1.5."
    assert scores["polite"]["metadata"]["basis"] == basis
    assert [name for name in QUESTIONS if scores[name]["metadata"]["unsure"]] == ["blame"]
    assert model.calls[0].data == {"task": "Hi", "trajectory": [], "final_output": "No."}


def test_a_missing_answer_makes_every_metric_an_error(preview, model):
    model.script = lambda call: {"q1": FROM_CHAT["q1"]}
    scores = preview(TONE, output="No.")["scores"]
    assert [(each["score"], each["label"]) for each in scores] == [(None, "ERROR")] * 6


def test_no_output_gets_each_metric_s_worst_score(preview, model):
    scores = preview(TONE, input="Hi")["scores"]
    assert [each["score"] for each in scores] == [0, 0, 0, 1, 0, None]
    assert model.calls == []


def test_a_question_about_a_missing_reference_is_skipped(preview, model):
    question = {
        "type": "noul",
        "instructions": "Does it match `expected_output`?",
        "threshold": 0.5,
    }
    config = {"kind": "questions", "questions": {"matches": question}}
    assert preview(config, output="4")["label"] == "SKIPPED"
    assert preview(config, output="4", expected_output="4")["label"] == "PASS"


def test_a_stored_config_can_be_posted_again(api, project):
    path = f"/projects/{project['id']}/evaluators"
    first = api.post(path, json={"name": "tone", "config": TONE}).json()
    again = api.post(path, json={"name": "tone", "config": first["config"]}).json()
    assert again["id"] == first["id"]
    assert [each["name"] for each in first["metrics"] if each["direction"] == "lower"] == ["blame"]


@pytest.mark.parametrize(
    ("composite", "named"),
    [
        ({"terms": [{"q": "kind", "transform": "noul"}]}, "'kind'"),
        ({"terms": [{"q": "polite", "transform": "score_norm"}]}, "does not fit"),
        ({"terms": [{"q": "flaw", "transform": "choice_is", "option": "x"}]}, "none, curt"),
        ({"pass": [{"q": "empathy", "op": ">=", "value": 3}]}, "0 to 2"),
        ({"pass": [{"q": "flaw", "op": ">", "value": 0.5}]}, "== or !="),
        (COMPOSITE | {"name": "polite"}, "different names"),
        ({}, "terms or pass rules"),
    ],
)
def test_a_composite_that_cannot_work_is_refused(preview, composite, named):
    assert named in preview(TONE | {"composite": composite}, status=400, output="Hi")["detail"]
