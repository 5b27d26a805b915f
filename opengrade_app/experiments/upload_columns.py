"""Which columns of a file describe its items, and which what an application answered."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opengrade_app import limits
from opengrade_app.datasets.files.columns import plain_name, suggest_mapping
from opengrade_app.datasets.files.table import Row
from opengrade_app.errors import Invalid, PastLimit
from opengrade_app.experiments.output_schemas import USAGE_FIGURES
from opengrade_app.experiments.upload_schemas import UploadPlan

OUTPUT = "actual_output"
ABOUT_OUTPUT = (*USAGE_FIGURES, "error")

_ABOUT_BY_NAME = {plain_name(target): target for target in ABOUT_OUTPUT}
_ANSWER = re.compile("output|response|answer|completion|prediction")
_REFERENCE = re.compile("expect|correct|gold|ideal|reference|target|true")
_MEASURE = re.compile("(time|ms|id|length|tokens|score|rating|type)$")


@dataclass(frozen=True)
class Columns:
    targets: dict[str, str]
    makes_experiments: bool

    @property
    def outputs(self) -> list[str]:
        return self._sent_to(OUTPUT) if self.makes_experiments else []

    def check(self) -> None:
        if not self.makes_experiments:
            return
        if not self.outputs:
            raise Invalid("No column holds an output. Map each that does to the output.")
        if len(self.outputs) > limits.EXPERIMENTS_PER_FILE:
            raise PastLimit(f"A file can make at most {limits.EXPERIMENTS_PER_FILE} experiments.")
        if len(self.outputs) > 1 and (about := self._sent_to(*ABOUT_OUTPUT)):
            raise Invalid(
                f"'{about[0]}' describes one output, and the file has {len(self.outputs)}. "
                "Leave it out, or upload each output in a file of its own."
            )

    def shared_targets(self) -> list[str]:
        """Targets that hold one value and are sent several."""
        roomy = {"metadata", "ignore", OUTPUT if self.outputs else None}
        counts = Counter(self.targets.values())
        return [target for target, count in counts.items() if count > 1 and target not in roomy]

    def item_mapping(self) -> dict[str, str]:
        """An item holds nothing of one run, so that other runs can be compared on it."""
        of_run = (OUTPUT, "context", *ABOUT_OUTPUT) if self.makes_experiments else ()
        return {name: "ignore" if to in of_run else to for name, to in self.targets.items()}

    def answers(self, rows: Sequence[Row], output: str) -> dict[int, dict[str, Any]]:
        """One output column, by row number, as `outputs_of` reads it."""
        described = self._sent_to("context", *ABOUT_OUTPUT)[::-1]

        def answer(cells: dict[str, Any]) -> dict[str, Any]:
            about = {self.targets[c]: cells[c] for c in described if cells.get(c) is not None}
            context = about.pop("context", None)
            return {OUTPUT: cells.get(output), "context": context, "metadata": about}

        return {row.number: answer(row.cells) for row in rows}

    def _sent_to(self, *targets: str) -> list[str]:
        return [name for name, target in self.targets.items() if target in targets]


def choose_columns(names: Sequence[str], plan: UploadPlan) -> Columns:
    if plan.targets is None:
        targets = _with_outputs(names) if plan.make_experiments else suggest_mapping(names)
    elif len(plan.targets) == len(names):
        targets = dict(zip(names, plan.targets, strict=True))
    else:
        raise Invalid(f"The file has {len(names)} columns. Give a target for each, in order.")
    return Columns(targets, plan.make_experiments)


def _with_outputs(names: Sequence[str]) -> dict[str, str]:
    targets = suggest_mapping(names)
    unknown = {name: plain_name(name) for name in names if targets[name] == "metadata"}
    for name, plain in unknown.items():
        if not _ANSWER.search(plain) or _MEASURE.search(plain):
            continue
        if not _REFERENCE.search(plain):
            targets[name] = OUTPUT
        elif "expected_output" not in targets.values():
            targets[name] = "expected_output"
    if list(targets.values()).count(OUTPUT) <= 1:
        targets |= {n: _ABOUT_BY_NAME[p] for n, p in unknown.items() if p in _ABOUT_BY_NAME}
    return targets
