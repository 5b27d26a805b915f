"""Scopes, and how a route or page event declares the one it needs."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Scope(StrEnum):
    PUBLIC = "public"
    INGEST = "ingest"
    READ = "read"
    REVIEW = "review"
    WRITE = "write"
    ADMIN = "admin"


def requires(scope: Scope) -> Callable[[Handler], Handler]:
    """Declare a handler's scope. It goes below `@router.get(...)` or `@rx.event`."""

    def declare(handler: Handler) -> Handler:
        handler.__dict__["required_scope"] = scope
        return handler

    return declare


def required_scope(handler: Callable[..., Any]) -> Scope | None:
    return getattr(handler, "required_scope", None)
