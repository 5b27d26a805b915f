"""A gate's result for the terminal, a program, a CI server and a pull request."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from rich.console import Console
from rich.text import Text

from opengrade.errors import CouldNotRun
from opengrade.results import Check, FailingItem, GateResult

# Controls drive a terminal and are not allowed in XML; direction marks reorder what is shown.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# An underscore inside a word is no markup. The last two would start a bare link.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_COLOURS = {"passed": "green", "failed": "red", "unavailable": "yellow", "skipped": "dim"}
_INPUT_CHARACTERS = 120
_TERMINAL_ITEMS = 5
# GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_ROWS = 40
_MARKDOWN_ITEM_LISTS = 5


def one_line(text: str) -> str:
    """Users' text as one line that can do nothing but be read."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def print_result(result: GateResult) -> None:
    # No wrapping: a CI log obeys commands at the start of a line, so users' text never starts one.
    console = Console(soft_wrap=True)

    def show(*parts: tuple[str, str]) -> None:
        encoding = console.encoding
        shown = [
            (text.encode(encoding, "replace").decode(encoding), style) for text, style in parts
        ]
        console.print(Text.assemble(*shown))

    show((_subject(result), "bold"))
    for check in result.checks:
        status = (f"  {check.status.upper():<12}", _COLOURS.get(check.status, ""))
        show(status, (one_line(check.metric), "bold"), (f"  {one_line(check.reason)}", ""))
        for item in check.items[:_TERMINAL_ITEMS]:
            show((f"{'':<14}{_describe(item)}", "dim"))
    show((one_line(result.summary), "bold green" if result.passed else "bold red"))


def print_lines(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(lines).encode(encoding, "replace").decode(encoding))


def write_reports(
    result: GateResult, *, json_path: Path | None, junit: Path | None, markdown: Path | None
) -> None:
    for path, render in ((json_path, as_json), (junit, as_junit), (markdown, as_markdown)):
        if path is None:
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(render(result), encoding="utf-8")
        except OSError as error:
            raise CouldNotRun(f"Cannot write {path}: {error.strerror}.") from None


def as_json(result: GateResult) -> str:
    return json.dumps(dataclasses.asdict(result), indent=2) + "\n"


def as_junit(result: GateResult) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="opengrade")

    def add_case(name: str, outcome: str, message: str, items: Iterable[FailingItem]) -> None:
        case = ElementTree.SubElement(suite, "testcase", classname="opengrade", name=one_line(name))
        attributes = {} if outcome == "system-out" else {"message": one_line(message)}
        details = ElementTree.SubElement(case, outcome, attributes)
        details.text = "\n".join([one_line(message), *map(_describe, items)])

    if result.status == "error":
        add_case("gate", "error", result.summary, [])
    for check in result.checks:
        outcome = {"passed": "system-out", "skipped": "skipped"}.get(check.status, "failure")
        add_case(check.metric, outcome, check.reason, check.items)
    suite.set("tests", str(len(suite)))
    for total, outcome in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{outcome}"))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def as_markdown(result: GateResult) -> str:
    if result.status == "error":
        return f"## ⚠️ OpenGrade gate could not run\n\nCause: {_escape(result.summary)}\n"
    blocking = [check for check in result.checks if check.blocks]
    others = [check for check in result.checks if not check.blocks]
    blocks = [
        "## ✅ OpenGrade gate passed" if result.passed else "## ❌ OpenGrade gate failed",
        _escape(f"{_subject(result)}. {result.summary}"),
        _check_table(blocking or others),
    ]
    for check in [check for check in blocking if check.items][:_MARKDOWN_ITEM_LISTS]:
        rows = [(_input(item), *_labels(item)) for item in check.items]
        table = _table(("Input", "Baseline", "Candidate"), rows)
        blocks.append(_folded("Failing items", f"Check: {_escape(check.metric)}\n\n{table}"))
    if blocking and others:
        blocks.append(_folded(f"Other checks ({len(others)})", _check_table(others)))
    if result.url:
        blocks.append(f"[Open in OpenGrade](<{result.url}>)")
    return "\n\n".join(blocks) + "\n"


def _check_table(checks: list[Check]) -> str:
    rows = [
        (check.metric, check.status, _number(check.actual), _number(check.threshold), check.reason)
        for check in checks[:_MARKDOWN_ROWS]
    ]
    table = _table(("Check", "Result", "Actual", "Limit", "Why"), rows)
    hidden = len(checks) - len(rows)
    return f"{table}\n\nAnd {hidden} more." if hidden else table


def _table(heads: tuple[str, ...], rows: Iterable[Iterable[str]]) -> str:
    def lines() -> Iterator[Iterable[str]]:
        yield heads
        yield ["---"] * len(heads)
        for row in rows:
            yield map(_escape, row)

    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines())


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _escape(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text))
    # A backslash does not stop @name from notifying or #1 from linking; a word joiner does.
    return re.sub("[@#]", r"\g<0>&#8288;", escaped)


def _subject(result: GateResult) -> str:
    ours = _label(result.experiment_name, result.experiment_version)
    theirs = _label(result.baseline_name, result.baseline_version)
    against = f" against {'the baseline' if theirs == ours else theirs}"
    return one_line(f"Checked {ours}{against if result.baseline_name else ''}")


def _label(name: str | None, version: str | None) -> str:
    return f"{name} ({version})" if version else f"{name}"


def _describe(item: FailingItem) -> str:
    baseline, candidate = _labels(item)
    change = f"{baseline} -> {candidate}" if item.baseline_label else candidate
    return f"{change}: {_input(item)}"


def _labels(item: FailingItem) -> tuple[str, str]:
    return item.baseline_label or "", item.candidate_label or "no score"


def _input(item: FailingItem) -> str:
    value: Any = item.input
    text = one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return text if len(text) <= _INPUT_CHARACTERS else f"{text[:_INPUT_CHARACTERS]}..."


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
