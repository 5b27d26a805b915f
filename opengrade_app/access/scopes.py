"""Scopes, and how a route or page event declares the one it needs."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, Literal, TypeVar

Handler = TypeVar("Handler", bound=Callable[..., Any])
KeyScope = Literal["ingest", "read", "review", "write", "admin"]


class Scope(StrEnum):
    PUBLIC = "public"
    INGEST = "ingest"
    READ = "read"
    REVIEW = "review"
    WRITE = "write"
    ADMIN = "admin"

    def covers(self, needed: "Scope") -> bool:
        return needed in (self, Scope.PUBLIC, *_ALSO_COVERS.get(self, ()))


_ALSO_COVERS = {
    Scope.REVIEW: (Scope.READ,),
    Scope.WRITE: (Scope.INGEST, Scope.READ, Scope.REVIEW),
    Scope.ADMIN: (Scope.INGEST, Scope.READ, Scope.REVIEW, Scope.WRITE),
}


def requires(scope: Scope) -> Callable[[Handler], Handler]:
    """Declare a handler's scope. It goes below `@router.get(...)` or `@rx.event`."""

    def declare(handler: Handler) -> Handler:
        handler.__dict__["required_scope"] = scope
        return handler

    return declare


def required_scope(handler: Callable[..., Any]) -> Scope | None:
    return getattr(handler, "required_scope", None)
