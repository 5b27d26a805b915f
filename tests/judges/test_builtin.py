import pytest

from tests.llm.support import PROVIDERS

KINDS = ["groundedness", "correctness", "answer_relevance", "context_precision", "context_recall"]
SAMPLE = {
    "input": "When does the shop open?",
    "output": "It opens at 9. Dr. Lee runs it.",
    "expected_output": "At 9 on weekdays.",
    "documents": [{"id": "a", "text": "The shop opens at 9."}, {"id": "b", "text": "We sell tea."}],
}


def claims(*verdicts):
    entries = [
        {"claim": f"Claim {n}", "reason": "So", "verdict": v} for n, v in enumerate(verdicts)
    ]
    return {"claims": entries}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_judge_scores_with_every_provider(api, preview, model, provider):
    api.put("/settings/llm", json=model.settings(provider))
    results = [preview({"kind": kind}, **SAMPLE) for kind in KINDS]
    assert [(result["score"], result["label"]) for result in results] == [(1, "PASS")] * 5
    assert not any("shop" in call.system for call in model.calls)


@pytest.mark.parametrize("kind", KINDS)
def test_with_no_model_a_judge_is_skipped_with_that_reason(preview, kind):
    result = preview({"kind": kind, "model": "gpt-4o"}, **SAMPLE)
    assert (result["score"], result["label"]) == (None, "SKIPPED")
    assert "No model is configured" in result["explanation"]


def test_claims_and_verdicts_are_the_explanation(preview, model):
    model.queue(claims("supported", "Unsupported", "supported"))
    result = preview({"kind": "groundedness"}, **SAMPLE)
    assert (result["score"], result["label"]) == (pytest.approx(2 / 3), "FAIL")
    assert result["explanation"].splitlines() == [
        "2 of 3 claims are supported by the documents.",
        "- Unsupported: Claim 1 (So)",
        "- Supported: Claim 0 (So)",
        "- Supported: Claim 2 (So)",
    ]
    assert result["metadata"]["claims"][1]["verdict"] == "unsupported"
    assert result["metadata"]["model"] == "gpt-4o-mini-2024-07-18"
    assert "expected" not in str(model.calls[0].data.keys())


@pytest.mark.parametrize(
    ("kind", "reply", "score", "label"),
    [
        ("correctness", claims("covered", "covered", "covered", "missing"), 0.75, "PASS"),
        ("correctness", claims("covered", "covered", "covered", "contradicted"), 0, "FAIL"),
        ("correctness", claims(), None, "ERROR"),
        ("groundedness", claims(), None, "SKIPPED"),
        ("groundedness", claims("supported", "supportedunsupported"), None, "ERROR"),
        ("groundedness", {"claims": [{"claim": "It opens."}]}, None, "ERROR"),
        ("context_recall", claims("found", "missing"), 0.5, "FAIL"),
        ("answer_relevance", {"reasoning": "Partly.", "level": 3}, 0.5, "FAIL"),
    ],
)
def test_verdicts_become_a_score(preview, model, kind, reply, score, label):
    model.script = lambda call: reply
    result = preview({"kind": kind}, **SAMPLE)
    assert (result["score"], result["label"]) == (score, label)


@pytest.mark.parametrize(("numbers", "score"), [([2, 1], 0.5), ([1], None), ([1, 1], None)])
def test_context_precision_needs_one_verdict_for_each_document(preview, model, numbers, score):
    verdicts = {1: "relevant", 2: "irrelevant"}
    model.script = lambda call: {
        "documents": [{"number": n, "verdict": verdicts[n]} for n in numbers]
    }
    result = preview({"kind": "context_precision"}, **SAMPLE)
    assert result["score"] == score
    assert score is None or "Irrelevant: document 2, “We sell tea.”" in result["explanation"]


@pytest.mark.parametrize(
    ("kind", "change", "score", "label"),
    [
        ("groundedness", {"documents": None}, None, "SKIPPED"),
        ("groundedness", {"documents": [{"id": "a"}]}, None, "SKIPPED"),
        ("groundedness", {"output": " "}, 0, "FAIL"),
        ("correctness", {"expected_output": None}, None, "SKIPPED"),
        ("answer_relevance", {"output": None}, 0, "FAIL"),
        ("context_precision", {"documents": []}, 0, "FAIL"),
        ("context_recall", {"documents": []}, 0, "FAIL"),
    ],
)
def test_what_needs_no_call(preview, model, kind, change, score, label):
    result = preview({"kind": kind}, **SAMPLE | change)
    assert (result["score"], result["label"], model.calls) == (score, label, [])


def test_system_one_takes_each_sentence_as_a_claim(api, preview, model):
    api.put("/settings/llm", json=model.settings("typesafe"))
    verdicts = {"claim_1": "supported", "claim_2": "unsupported"}
    model.queue({name: {"probabilities": {verdict: 1}} for name, verdict in verdicts.items()})
    result = preview({"kind": "groundedness"}, **SAMPLE)
    assert result["score"] == 0.5
    assert "- Unsupported: Dr. Lee runs it." in result["explanation"]
    assert "Lee" not in str(model.calls[0].body["questions"])
