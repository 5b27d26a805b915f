"""How handlers reach feature code without blocking the event loop."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from sqlmodel import Session
from starlette.concurrency import run_in_threadpool

from opengrade_app.db.engine import transaction

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


async def call(
    feature: Callable[Concatenate[Session, Arguments], Result],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Result:
    """Run a feature function in a thread, in a transaction of its own."""

    def run() -> Result:
        with transaction() as session:
            return feature(session, *args, **kwargs)

    return await run_in_threadpool(run)
