"""What the web process and an ingest process say to each other."""

import pickle
import struct
import uuid
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from opengrade_app.errors import OpenGradeError

LENGTH = struct.Struct("!I")


class ProjectName(NamedTuple):
    """How a request names a project. An id must exist, and anything else creates its project."""

    text: str
    is_id: bool = False


DEFAULT_PROJECT = ProjectName("default")


class Signal(Enum):
    SPANS = auto()
    LOGS = auto()
    LANGFUSE = auto()


@dataclass(kw_only=True)
class Export:
    """One request, after decompression."""

    signal: Signal
    body: bytes
    is_json: bool
    # From the headers. Without it, each resource names its own project.
    project: ProjectName | None
    project_ids: dict[ProjectName, uuid.UUID] = field(default_factory=dict)


# A request's traces that experiments read, by project and experiment.
ToBind = dict[tuple[uuid.UUID, uuid.UUID], set[str]]


class Stored(NamedTuple):
    """The request is committed, apart from the spans or log records that can never be stored."""

    n_rejected: int
    reason: str
    to_bind: ToBind


class StoredBatch(NamedTuple):
    """A Langfuse batch is committed, apart from its scores. Events go by their envelopes' ids."""

    project_id: uuid.UUID
    # With why each event was refused, or None.
    results: list[tuple[str, str | None]]
    scores: list[tuple[str, Any]]
    to_bind: ToBind


class UnknownProjects(NamedTuple):
    """Nothing was stored. Send the request again with these projects' ids."""

    names: list[ProjectName]


Outcome = Stored | StoredBatch | UnknownProjects | OpenGradeError


def frame(message: Any) -> tuple[bytes, bytes]:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)), data
