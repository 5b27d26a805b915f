import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from opengrade_app.db.engine import transaction
from opengrade_app.scores.schemas import TraceScoreCreate
from opengrade_app.scores.trace_scores import scores_of_traces, submit_trace_scores
from tests.offline import UNKNOWN, body

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def post(lab, *scores):
    batch = [{"trace_id": TRACE, "name": "cites", **score} for score in scores]
    return lab.api.post(f"{lab.path}/trace-scores", json={"scores": batch})


def stored(lab):
    with transaction() as session:
        return scores_of_traces(session, uuid.UUID(lab.project["id"]), [TRACE])[TRACE]


def summary(lab, **window):
    return lab.api.get(f"{lab.path}/trace-scores/summary", params=window)


@pytest.mark.parametrize(
    ("score", "label"),
    [
        ({"value": 1, "label": "error"}, "ERROR"),
        ({"value": 1, "label": "Skipped"}, "SKIPPED"),
        ({"value": 1, "label": "FAIL"}, "FAIL"),
        ({"value": 0.4, "threshold": 0.5, "label": "PASS"}, "FAIL"),
        ({"value": 0, "label": "PASS"}, "PASS"),
        ({"threshold": 0.5, "text_value": "polite"}, None),
        ({"value": 0, "threshold": 0}, "PASS"),
        ({"value": 0}, "FAIL"),
        ({"value": -1}, "PASS"),
    ],
)
def test_the_label_follows_the_verdict_rule(lab, database, score, label):
    assert body(post(lab, score), 202) == {"accepted": 1}
    assert [each.label for each in stored(lab)] == [label]


def test_writing_a_key_again_replaces_its_score(lab, database):
    post(lab, {"value": 1, "explanation": "first"})
    [first] = stored(lab)
    again = [{"value": 2}, {"value": 3, "trace_id": TRACE.upper(), "author": ""}]
    others = [{"source": "human"}, {"author": "ann"}, {"span_id": "ab" * 8}, {"name": "tone"}]
    assert body(post(lab, *again, *others), 202) == {"accepted": 5}
    scores = {each.id: each for each in stored(lab)}
    assert (len(scores), scores[first.id].value, scores[first.id].explanation) == (5, 3, None)


def test_batches_that_overlap_in_time_store_each_key_once(lab):
    batch = [{"name": f"m{n}", "value": 1} for n in range(200)]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda step: post(lab, *batch[::step]), [1, -1, 1, -1])
    assert {answer.status_code for answer in answers} == {202}
    assert [row["count"] for row in body(summary(lab))["rows"]] == [1] * 200


def test_with_a_key_it_is_the_author_and_end_users_stay_apart(lab, database):
    votes = [TraceScoreCreate(trace_id=TRACE, name="thumb", author=user) for user in ("u1", "u2")]
    with transaction() as session:
        submit_trace_scores(session, uuid.UUID(lab.project["id"]), votes, key_name="web")
    assert {(each.author, each.end_user) for each in stored(lab)} == {("web", "u1"), ("web", "u2")}


def test_one_bad_score_refuses_the_batch(lab):
    for bad in [
        {"trace_id": "not-a-trace"},
        {"trace_id": TRACE[:-1]},
        {"name": " "},
        {"name": "n" * 201},
        {"source": "robot"},
        {"label": "MAYBE"},
        {"value": "1"},
        {"value": True},
        {"threshold": "0.5"},
        {"explanation": "e" * 4001},
        {"author": "a" * 201},
        {"metadata": {"k": "é" * 8190}},
    ]:
        assert post(lab, {"name": "good"}, bad).status_code == 422, bad
    assert post(lab).status_code == post(lab, *[{}] * 501).status_code == 422
    assert post(lab, *[{"explanation": "e" * 4000}] * 300).status_code == 413
    assert body(summary(lab))["rows"] == []
    batch = {"scores": [{"trace_id": TRACE, "name": "n"}]}
    assert lab.api.post(f"/projects/{UNKNOWN}/trace-scores", json=batch).status_code == 404


def test_the_longest_names_in_any_script_are_stored(lab):
    def wide(start):
        return "".join(chr(0x20000 + (start + n) * 97 % 40_000) for n in range(200))

    score = {"name": wide(0), "author": wide(200), "span_id": wide(400)}
    assert post(lab, score | {"trace_id": str(uuid.uuid4())}).status_code == 202


def test_the_summary_leaves_out_errors_and_experiments_and_its_window_is_inclusive(lab, database):
    dataset = lab.dataset(1)
    lab.score(lab.experiment(dataset), dataset, [1], name="cites")
    votes = [{"value": 1}, {"value": 1}, {"value": 0}, {"value": 0}, {"value": 9, "label": "ERROR"}]
    post(lab, *(vote | {"author": str(n), "source": "human"} for n, vote in enumerate(votes)))
    post(lab, {"text_value": "no number"})
    answer = body(summary(lab))
    assert answer["rows"] == [
        {"name": "cites", "source": "human", "count": 5, "mean": 0.5, "pass_rate": 0.5},
        {"name": "cites", "source": "sdk", "count": 1, "mean": None, "pass_rate": None},
    ]
    since, until = (datetime.fromisoformat(answer[edge]) for edge in ("since", "until"))
    assert until - since == timedelta(hours=24)
    last = stored(lab)[-1].updated_at.replace(tzinfo=None).isoformat()
    assert body(summary(lab, since=last))["rows"] == answer["rows"][1:]
    assert body(summary(lab, until=last))["rows"] == answer["rows"]
    assert summary(lab, since=last, until=last).status_code == 400
