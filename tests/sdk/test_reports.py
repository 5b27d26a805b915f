import json
from xml.etree import ElementTree

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from opengrade import reports
from opengrade.results import Check, FailingItem, GateResult

AWKWARD = "a|b\\| `c` **d** _e_ <img src=x> ![f](g) &amp; [red]h\x1b[2J\r\n::error::i ]]> \x00"


def result_with(text, *, copies=1):
    item = FailingItem(
        dataset_item_id="1", input=text, candidate_label="FAIL", baseline_label="PASS"
    )
    failed = Check(
        metric=text, status="failed", reason=text, actual=2, items=[item] * min(copies, 20)
    )
    others = [
        Check(metric="hit_at_k.min", status=status, reason="Why.")
        for status in ("passed", "unavailable", "skipped")
    ]
    return GateResult(
        status="failed",
        summary=text,
        experiment_name=text,
        baseline_name=text,
        checks=[failed, *others] * copies,
    )


def markdown_tokens(result):
    return (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .parse(reports.as_markdown(result))
    )


@given(st.text() | st.text("\\`*_[]()<>|~&#@!;:-=1a \n"))
@example(AWKWARD)
def test_text_never_changes_the_structure_of_the_markdown(text):
    tokens, plain = markdown_tokens(result_with(text)), markdown_tokens(result_with("plain"))
    assert [token.type for token in tokens] == [token.type for token in plain]
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    shown = ["".join(child.content for child in children) for children in inline]
    assert reports.one_line(text).replace("\u2060", "") in [s.replace("\u2060", "") for s in shown]


def test_markdown_notifies_nobody_and_links_nowhere():
    report = reports.as_markdown(result_with("@team #12 https://a.example www.b.example $x$"))
    assert not any(live in report for live in ("@team", "#12", "s://", "www.b", " $x"))
    assert "| hit_at_k.min | unavailable |" in report


def test_markdown_fits_in_a_comment_however_many_checks():
    report = reports.as_markdown(result_with("long " * 50, copies=500))
    assert len(report) < 65_536
    assert "And 960 more." in report


@given(st.text(st.characters(exclude_categories=())))
@example(AWKWARD)
def test_junit_is_well_formed_and_counts_unavailable_as_a_failure(text):
    suite = ElementTree.fromstring(reports.as_junit(result_with(text)).encode()).find("testsuite")
    assert [suite.get(total) for total in ("tests", "failures", "skipped")] == ["4", "2", "1"]
    assert suite.find("testcase/failure").get("message") == reports.one_line(text)


def test_json_keeps_text_as_it_is():
    found = json.loads(reports.as_json(result_with(AWKWARD)))
    assert found["checks"][0]["items"][0]["input"] == AWKWARD


def test_the_terminal_gets_no_control_codes_markup_or_commands(capsys):
    reports.print_result(result_with(AWKWARD))
    printed = capsys.readouterr().out
    assert "[red]h" in printed
    assert "\x1b" not in printed
    assert not any(line.strip().startswith("::") for line in printed.splitlines())
