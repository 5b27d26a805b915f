"""What the web process and an ingest process say to each other."""

import pickle
import struct
import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opengrade_app.errors import OpenGradeError

LENGTH = struct.Struct("!I")


class ProjectName(NamedTuple):
    """How a request names a project. An id must exist, and anything else creates its project."""

    text: str
    is_id: bool = False


@dataclass(kw_only=True)
class Export:
    """One OTLP request, after decompression."""

    body: bytes
    is_json: bool
    # From the headers. Without it, each resource names its own project.
    project: ProjectName | None
    project_ids: dict[ProjectName, uuid.UUID] = field(default_factory=dict)


class Stored(NamedTuple):
    """The request is committed, apart from the spans that can never be stored."""

    n_rejected: int = 0
    reason: str = ""


class UnknownProjects(NamedTuple):
    """Nothing was stored. Send the request again with these projects' ids."""

    names: list[ProjectName]


Outcome = Stored | UnknownProjects | OpenGradeError


def frame(message: Any) -> tuple[bytes, bytes]:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)), data
