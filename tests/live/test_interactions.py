import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.live.support import causes, labels
from tests.otlp import new_trace_id

MISSING = "00000000-0000-0000-0000-000000000000"


def test_with_no_model_the_checks_score_and_the_judges_say_why_not(live):
    scored = live.scored(live.log())
    assert (scored["judge_status"], scored["judge_error"]) == ("done", None)
    assert labels(scored) == {
        "answer_relevance": "SKIPPED",
        "groundedness": "SKIPPED",
        "source_overlap": "PASS",
    }
    assert [score["review"] for score in scored["scores"]] == [None] * 3
    reasons = {each["name"]: each["reason"] for each in scored["unscored"]}
    assert reasons["tool_call_success"] == "No tool calls were recorded."
    assert "model" in reasons["groundedness"]
    assert [each["name"] for each in live.get("evaluators")] == ["source_overlap"]


def test_what_goes_in_comes_out(live):
    metadata = {"z": 2**53 + 1, "a": [10**30], "nul\0": "x\0"}
    stored = live.scored(live.log(question="Why\0?", metadata=metadata, documents=["text", 7]))
    assert list(stored["metadata"].items()) == [
        ("z", 2**53 + 1),
        ("a", [10**30]),
        ("nul\ufffd", "x\ufffd"),
    ]
    assert (stored["question"], stored["documents"]) == ("Why\ufffd?", ["text", 7])


def test_a_repeated_external_id_is_stored_once_and_reveals_nothing(live):
    with ThreadPoolExecutor(6) as pool:
        sent = list(pool.map(lambda n: live.log(external_id="a", answer=f"No {n}"), range(6)))
    assert live.listed() == list({each["id"] for each in sent})
    assert [each["answer"] for each in sent] == [f"No {n}" for n in range(6)]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"question": " "}, 422),
        ({"answer": None}, 422),
        ({"documents": "text"}, 422),
        ({"metrics_set_id": MISSING}, 404),
        ({"answer": "x" * 2**22}, 413),
    ],
)
def test_a_bad_interaction_is_refused(live, fields, status):
    assert live.post(**fields).status_code == status
    assert live.listed() == []


def test_filters_and_pages(live):
    trace_id = new_trace_id()
    good = live.log(question="Is it 100% safe?", metadata={"plan": "pro", "n": 3, "at": "9:30"})
    wrong = live.log(answer="Bananas", metadata={"plan": "pro"})
    disliked = live.log(metadata={"source_trace_id": trace_id.upper()})
    live.create("trace-scores", scores=[{"trace_id": trace_id, "name": "thumb", "value": 0}])
    a, b, c = (live.scored(each)["id"] for each in (good, wrong, disliked))

    assert live.listed() == live.listed(unreviewed_only=True, judge_status="done") == [c, b, a]
    assert live.listed(judge_status="error") == []
    assert live.listed(failed_only=True) == [c, b]
    assert (live.listed(search="%"), live.listed(search="BANANA")) == ([a], [b])
    assert live.listed(metadata="plan:pro") == [b, a]
    assert live.listed(metadata=["plan:pro", "n:3", "at:9:30"]) == [a]
    assert live.listed(since=wrong["created_at"], until=wrong["created_at"]) == [b]
    first = live.get("live-interactions", limit=2)
    assert [score["name"] for score in first["items"][0]["trace_scores"]] == ["thumb"]
    assert (first["next_offset"], first["judge_warnings"]) == (2, [])
    assert live.get("live-interactions", limit=2, offset=2)["next_offset"] is None
    for wanted, status in (({"limit": 201}, 422), ({"metadata": "plan"}, 400)):
        assert live.api.get(f"{live.path}/live-interactions", params=wanted).status_code == status


def test_a_metrics_set_adds_the_checks_that_need_no_reference(live):
    entries = [
        {"kind": "exact_match"},
        {"kind": "latency", "config": {"max_ms": 100}},
        {"kind": "source_overlap", "enabled": False},
        {"kind": "groundedness", "enabled": False},
    ]
    chosen = live.create("metrics-sets", name="Quick", entries=entries)
    scored = live.scored(live.log(metrics_set_id=chosen["id"], metadata={"latency_ms": 250}))
    assert labels(scored) == {"latency": "FAIL", "answer_relevance": "SKIPPED"}
    assert set(causes(scored)) == {"answer_relevance", "tool_call_success"}


def test_promoting_needs_gold_and_never_copies_what_production_found(live, api):
    trace_id = new_trace_id()
    interaction = live.log(metadata={"source_trace_id": trace_id})
    dataset = live.create("datasets", name="Gold", task_type="rag_qa")
    other = api.post("/projects", json={"name": uuid.uuid4().hex}).json()
    foreign = api.post(f"/projects/{other['id']}/datasets", json={"name": "Gold"}).json()

    def promote(**fields):
        path = f"/live-interactions/{interaction['id']}/promote"
        return api.post(path, json={"dataset_id": dataset["id"], **fields})

    assert promote().status_code == 422
    assert promote(expected_output=" ", expected_doc_ids=["a"]).status_code == 400
    assert promote(expected_output="At 9").status_code == 400
    assert promote(expected_output="At 9", dataset_id=foreign["id"]).status_code == 404
    made = promote(expected_output="At 9", expected_doc_ids=["times"])
    [item] = api.get(f"/datasets/{dataset['id']}").json()["items"]
    assert (made.status_code, made.json()) == (201, item)
    assert (item["input"], item["expected_output"]) == ("When does it open?", "At 9")
    assert item["metadata"]["expected_doc_ids"] == ["times"]
    assert item["metadata"]["retrieved_doc_ids_at_promotion"] == ["hours"]
    assert item["source_trace_id"] == trace_id


def test_an_unknown_interaction_is_404(api):
    assert api.get(f"/live-interactions/{MISSING}").status_code == 404
    assert api.post("/live-interactions/nonsense/rescore").status_code == 404


def test_masking_applies_before_storing_and_judging(live, model):
    live.api.put(f"{live.path}/masking", json={"emails": True}).raise_for_status()
    said = "Write to ann@example.com"
    fields = {"question": said, "answer": said, "documents": [said], "metadata": {"note": said}}
    sent = [live.log(**fields, external_id=f"{name}@example.com") for name in ("ann", "bob", "ann")]
    stored = [live.scored(each) for each in sent]
    assert (stored[0]["answer"], len(live.listed())) == ("Write to [email]", 2)
    assert "@example" not in str([sent, stored, [call.body for call in model.calls]])
