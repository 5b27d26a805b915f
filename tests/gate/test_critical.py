import pytest

from tests.offline import ABSENT

MARKED = {"critical": True}


def test_a_critical_item_must_pass_every_repeat(new_lab):
    lab = new_lab([MARKED] * 5 + [{"critical": False}, {}])
    baseline = lab.experiment(x=[1, 0, 1, 1, 1, 1, 1])
    candidate = lab.experiment(x=[(1, 1), (1, 1, 0), 0, "SKIPPED", ABSENT, 0, 0])

    check = lab.gate({"critical": {}}, candidate, baseline)["checks"]["critical.x.failures"]

    assert (check["status"], check["actual"], check["threshold"]) == ("failed", 4, 0)
    assert [(i["input"], i["baseline_label"], i["candidate_label"]) for i in check["items"]] == [
        ("question 1", "FAIL", "FAIL"),
        ("question 2", "PASS", "FAIL"),
        ("question 3", "PASS", "SKIPPED"),
        ("question 4", None, None),
    ]
    assert lab.gate({"critical": {"max_failures": 4}}, candidate)["status"] == "passed"


def test_marks_as_a_spreadsheet_writes_them(new_lab):
    marks = ["TRUE", " true", "Yes", "x", 1, "1", "FALSE", "no", "", 0, None]
    lab = new_lab([{"must pass": mark} for mark in marks])
    gate = lab.gate({"critical": {"by": "must pass"}}, lab.experiment(x=[0] * len(marks)))
    assert gate["checks"]["critical.x.failures"]["actual"] == 6


def test_only_the_named_metrics_are_checked(new_lab):
    lab = new_lab([MARKED])
    run = lab.experiment(a=[1], b=[0], c=["SKIPPED"])
    assert lab.gate({"critical": {}}, run)["statuses"] == {
        "critical.a.failures": "passed",
        "critical.b.failures": "failed",
        "critical.c.failures": "skipped",
    }
    assert lab.gate({"critical": {"metrics": ["a", "c", "typo"]}}, run)["statuses"] == {
        "critical.a.failures": "passed",
        "critical.c.failures": "failed",
        "critical.typo.failures": "unavailable",
    }


def test_no_marked_item_is_unavailable(new_lab):
    lab = new_lab(2)
    gate = lab.gate({"critical": {"by": "vip"}}, lab.experiment(x=[1, 1]))
    assert (gate["status"], gate["statuses"]) == ("failed", {"critical.vip.items": "unavailable"})


@pytest.mark.parametrize("scores", [{}, {"x": ["SKIPPED"]}, {"x": ["ERROR"]}])
def test_critical_items_without_a_verdict_are_unavailable(new_lab, scores):
    lab = new_lab([MARKED])
    gate = lab.gate({"critical": {"max_failures": 1}}, lab.experiment(**scores))
    assert gate["status"] == "failed"
    assert "unavailable" in gate["statuses"].values()


def test_critical_items_do_not_pass_on_the_metrics_that_happen_to_be_current(new_lab):
    lab = new_lab([{"critical": True}])
    run = lab.experiment(right=[1], safe=[0])
    lab.put_outputs(run, [{"actual_output": "corrected"}])
    lab.score(run, "right", [1])
    assert lab.gate({"critical": {}}, run)["statuses"] == {
        "critical.right.failures": "passed",
        "critical.safe.failures": "unavailable",
    }
