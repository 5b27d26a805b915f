"""Adding the traces on screen to a dataset."""

from collections.abc import Sequence
from typing import Any

import reflex as rx

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets.from_traces import TraceItemCreate, add_trace, find_collected
from opengrade_app.db.engine import call
from state import links
from state.address import with_query
from state.content import parsed
from state.frame import FrameState, read_form
from state.parts import Option

ADD_TRACE = "add-trace"


class CollectState(FrameState):
    target: rx.Field[str] = rx.field("")
    """The dataset that one click adds to."""
    datasets: rx.Field[list[Option]] = rx.field(default_factory=list)
    placed: rx.Field[dict[str, Option]] = rx.field(default_factory=dict)
    """By trace id: the name of its dataset and the address of its item."""

    _trace_ids: tuple[str, ...] = ()

    @rx.event
    @requires(Scope.WRITE)
    async def add(self, trace_id: str) -> None:
        with self._attempt():
            await self._add(trace_id, {"dataset": self.target})

    @rx.event
    @requires(Scope.WRITE)
    async def add_as_typed(self, form: dict[str, Any]) -> None:
        with self._attempt(ADD_TRACE):
            dataset = str(form.get("new_dataset", "")).strip() or form.get("dataset")
            expected = parsed(form.get("expected_output", ""))
            trace_id = str(form.get("trace_id"))
            await self._add(trace_id, {"dataset": dataset, "expected_output": expected})

    async def _add(self, trace_id: str, form: dict[str, Any]) -> None:
        await call(add_trace, self._project_id, trace_id, read_form(TraceItemCreate, form))
        await self._read(self._trace_ids)

    async def _read(self, trace_ids: Sequence[str]) -> None:
        found = await call(find_collected, self._project_id, trace_ids)
        self._trace_ids, self.target = tuple(trace_ids), found.datasets[0]
        self.datasets = [Option(label=name, value=name) for name in found.datasets]
        self.placed = {
            trace_id: Option(
                label=place.dataset_name,
                value=with_query(
                    links.dataset(self.project.href, place.dataset_id), {"item": place.item_id}
                ),
            )
            for trace_id, place in found.placements.items()
        }


async def read_collected(page: FrameState, trace_ids: Sequence[str]) -> None:
    await (await page.get_state(CollectState))._read(trace_ids)
