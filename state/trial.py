"""Trying an evaluator out: the sample that the URL names, and the scores that it gets."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from opengrade_app.datasets.schemas import DatasetListing
from opengrade_app.datasets.service import list_datasets
from opengrade_app.db.engine import call
from opengrade_app.errors import NotFound
from opengrade_app.evaluators.schemas import PreviewSample, ScorePreview
from opengrade_app.experiments.samples import RealSample, find_sample
from opengrade_app.experiments.service import list_experiments
from opengrade_app.schemas import Listing, parse
from state import figures
from state.address import Address
from state.content import Reader, Text, parsed
from state.library import Part, known_parts, typed_json
from state.parts import Badge, Option, Paging
from state.results import LABELS

_RECENT_SOURCES = 50


@dataclass(frozen=True, kw_only=True)
class ShownSample:
    """With no `source`, the sample is typed."""

    source: str = ""
    at: str = ""
    parts: list[Part] = field(default_factory=list)
    paging: Paging = field(default_factory=Paging)
    needs_output: bool = False
    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class ShownScore:
    metric: str
    value: str
    label: Badge
    explanation: Text


async def sample_sources(project_id: uuid.UUID) -> list[Option]:
    datasets = await call(
        list_datasets, project_id, DatasetListing(latest=True, limit=_RECENT_SOURCES)
    )
    experiments = await call(list_experiments, project_id, Listing(limit=_RECENT_SOURCES))
    return [
        Option(label="Type one in"),
        Option(label="Recent traces", value="traces"),
        *(
            Option(label=f"Experiment: {e.name} {e.version or ''}", value=f"experiment:{e.id}")
            for e in experiments
        ),
        *(Option(label=f"Dataset: {d.name}", value=f"dataset:{d.id}") for d in datasets),
    ]


async def show_sample(project_id: uuid.UUID, address: Address) -> ShownSample:
    source = address.get("sample")
    if not source:
        return ShownSample()
    try:
        found = await _find(project_id, source, address.get("at"))
    except NotFound as error:
        return ShownSample(source=source, problem=str(error))
    sample = found.sample
    values = {
        "Input": sample.input,
        "Output": sample.output,
        "The application failed": found.failure,
        "Expected output": sample.expected_output,
        "Context": sample.context,
        "Metadata": sample.metadata,
    }
    return ShownSample(
        source=source,
        at=found.at,
        parts=known_parts(Reader(address), values),
        paging=Paging(
            summary=f"{found.number:,} of {found.total:,}",
            back=address.changed({"at": found.previous}) if found.previous else "",
            forward=address.changed({"at": found.following}) if found.following else "",
        ),
        needs_output=sample.output is None and not found.failure,
    )


async def read_sample(
    project_id: uuid.UUID, shown: ShownSample, form: Mapping[str, Any]
) -> PreviewSample:
    """A real sample is read again, since what is on screen may be cut short."""
    typed = {
        name: parsed(form.get(name)) or None for name in ("input", "output", "expected_output")
    }
    if shown.source:
        sample = (await _find(project_id, shown.source, shown.at)).sample
        return sample.model_copy(update={"output": typed["output"]} if shown.needs_output else {})
    documents = parsed(form.get("documents", ""))
    if isinstance(documents, str):
        documents = [part for part in documents.split("\n\n") if part.strip()] or None
    objects = {
        name: typed_json(name.title(), form.get(name, "")) for name in ("metadata", "context")
    }
    return parse(PreviewSample, typed | objects | {"documents": documents})


def show_score(reader: Reader, score: ScorePreview, metric: str) -> ShownScore:
    return ShownScore(
        metric=metric,
        value=score.text_value or figures.score(score.score),
        label=LABELS[score.label],
        explanation=reader.text(score.explanation),
    )


async def _find(project_id: uuid.UUID, source: str, at: str) -> RealSample:
    match source.partition(":"):
        case ("dataset" | "experiment" | "traces") as sort, _, source_id:
            return await call(find_sample, project_id, sort, source_id, at)
    raise NotFound("There is no such source of samples.")
