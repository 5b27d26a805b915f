"""What runs inside an application reports its faults to the `opengrade` logger, and goes on."""

import functools
import logging
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from opengrade.values import describe_error

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_SECONDS_BETWEEN_REPEATS = 60

_log = logging.getLogger("opengrade")
_last_warned: dict[str, float] = {}


def warn(subject: str, reason: str) -> None:
    """Each subject is logged once a minute at most, however often it happens."""
    now = time.monotonic()
    if now - _last_warned.get(subject, -_SECONDS_BETWEEN_REPEATS) >= _SECONDS_BETWEEN_REPEATS:
        _last_warned[subject] = now
        _log.warning("OpenGrade: %s. %s", subject, reason)


def never_raises(function: Callable[Parameters, Result]) -> Callable[Parameters, Result | None]:
    @functools.wraps(function)
    def guarded(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result | None:
        try:
            return function(*arguments, **options)
        except Exception as error:
            warn(f"{function.__qualname__} failed", describe_error(error))
            return None

    return guarded
