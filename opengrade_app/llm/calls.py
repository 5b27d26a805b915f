"""The one way to call a model."""

import asyncio
import concurrent.futures
import dataclasses
import uuid
import weakref
from collections.abc import Sequence
from typing import Any

from opengrade_app.db.engine import transaction
from opengrade_app.db.tables import now
from opengrade_app.llm import cache
from opengrade_app.llm.background import Grouped, event_loop
from opengrade_app.llm.cache import Row
from opengrade_app.llm.connection import Connection, load_connection
from opengrade_app.llm.delivery import Courier, Delivery
from opengrade_app.llm.exchange import Completion, Prompt, Reply, Request, Status, Unreadable
from opengrade_app.llm.occasion import Occasion, Purpose, Subject
from opengrade_app.llm.plan import Plan, cost_of, plan_for
from opengrade_app.llm.structured import defuse, repair_text
from opengrade_app.llm.turns import turn

_REPORT_SECONDS = 0.5
_REPEATED_CHARACTERS = 4000
# Turns taken ahead of the calls in flight: enough to keep the line full, few for the database.
_TURNS_AHEAD = 64
_SUMMED = ("input_tokens", "output_tokens", "cost_usd", "latency_ms")

_recall = Grouped(cache.recall)
# What is waiting here has been paid for, so it outwaits a restart of the database.
_store = Grouped(cache.store, patience=60, rest=0.02)
# Equal requests take turns, so that the second finds the answer to the first.
_turns: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()


def current_connection() -> Connection:
    with transaction() as session:
        return load_connection(session)


def call_models(
    requests: Sequence[Request], occasion: Occasion, connection: Connection | None = None
) -> list[Reply]:
    """Make the calls concurrently, and return a reply for each. No request makes it raise.

    Call it outside any transaction. Each judgment is committed as its call ends.
    """
    connection = connection or current_connection()
    planned = [plan_for(request, connection, occasion) for request in requests]
    plans = [plan for plan in planned if isinstance(plan, Plan)]
    replies = iter(_Batch(connection, occasion).run(plans) if plans else ())
    return [next(replies) if isinstance(plan, Plan) else plan for plan in planned]


class _Batch:
    def __init__(self, connection: Connection, occasion: Occasion) -> None:
        self._connection, self._occasion = connection, occasion
        self._courier = Courier(connection, occasion)
        self._keeps_text = occasion.project_id is not None and occasion.purpose != Purpose.PREVIEW
        self._n_done = 0
        self._next_up = asyncio.Semaphore(connection.options.max_concurrency + _TURNS_AHEAD)

    def run(self, plans: Sequence[Plan]) -> list[Reply]:
        loop, carry_on = event_loop(), self._occasion.carry_on
        outcome = asyncio.run_coroutine_threadsafe(self._answer_all(plans), loop)
        try:
            while carry_on and concurrent.futures.wait([outcome], _REPORT_SECONDS).not_done:
                if not carry_on(self._n_done / len(plans)):
                    # Calls in flight are paid for already, so they finish and are recorded.
                    loop.call_soon_threadsafe(self._courier.stopped.set)
                    break
            return outcome.result()
        finally:
            loop.call_soon_threadsafe(self._courier.stopped.set)

    async def _answer_all(self, plans: Sequence[Plan]) -> list[Reply]:
        return await asyncio.gather(*map(self._answer, plans))

    async def _answer(self, plan: Plan) -> Reply:
        if self._occasion.fresh or not self._keeps_text:
            reply = await self._ask(plan, None)
        else:
            async with _turns.setdefault(plan.cache_key, asyncio.Lock()):
                reply = await self._recall_or_ask(plan)
        self._n_done += 1
        return reply

    async def _recall_or_ask(self, plan: Plan) -> Reply:
        wanted = (plan.cache_key, self._occasion.run_id)
        known = await _recall(wanted)
        if known is None or _needs_repair(plan, known):
            # Long enough for another process's call and its repair.
            patience = 2 * self._connection.options.timeout_seconds
            async with self._next_up, turn(plan.cache_key, patience, self._courier.stopped):
                known = await _recall(wanted)
                if known is None or _needs_repair(plan, known):
                    return await self._ask(plan, known)
        return _reply(await self._own_copy(plan, known), known, is_cached=True)

    async def _ask(self, plan: Plan, first: Row | None) -> Reply:
        first = first or await self._call(plan)
        if not _needs_repair(plan, first):
            return _reply(first, first)
        second = await self._call(plan, first)
        paid = [row for row in (first, second) if row.get("reply") is not None]
        figures = {name: [row[name] for row in paid] for name in _SUMMED}
        totals = {name: None if None in each else sum(each) for name, each in figures.items()}
        return _reply(second, totals)

    async def _call(self, plan: Plan, unreadable: Row | None = None) -> Row:
        repair = []
        if unreadable:
            said = defuse(unreadable["reply"][:_REPEATED_CHARACTERS]).strip() or "(nothing)"
            repair.append({"role": "assistant", "content": said})
            repair.append({"role": "user", "content": repair_text(unreadable["error"])})
        delivery = await self._courier.deliver(plan, repair)
        row = self._row(plan) | self._describe(plan, delivery)
        row["repair_of"] = unreadable and unreadable["id"]
        if not delivery.attempts or self._occasion.project_id is None:
            return row | {"id": None}
        texts = () if self._keeps_text else ("request", "reply", "result", "cache_key")
        await _store(row | dict.fromkeys(texts))
        return row

    async def _own_copy(self, plan: Plan, known: Row) -> Row:
        """A trace's judgments go when it does, so it cannot lean on those of another."""
        subject = plan.request.subject
        own = dataclasses.asdict(subject)
        if not (subject.trace_id or subject.interaction_id) or own.items() <= known.items():
            return known
        line = self._courier.line
        kept = {
            name: known[name] for name in ("model_version", "status", "error", "reply", "result")
        }
        copy = self._row(plan) | kept
        copy |= {"id": uuid.uuid5(known["id"], repr(subject)), "cached_from": known["id"]}
        copy |= {"attempts": 0, "input_tokens": 0, "output_tokens": 0, "cost_usd": 0}
        copy["request"] = line.wire.body(plan.request, plan.model, (), line.refused[plan.model])
        await _store(copy)
        return copy

    def _row(self, plan: Plan) -> Row:
        occasion, subject = self._occasion, plan.request.subject
        return {
            "id": uuid.uuid4(),
            "created_at": now(),
            "project_id": occasion.project_id,
            "purpose": occasion.purpose,
            "evaluator_id": occasion.evaluator_id,
            "run_id": occasion.run_id,
            **{name: getattr(subject, name) for name in Subject.__slots__},
            "provider": self._connection.options.provider,
            "model": plan.model,
        }

    def _describe(self, plan: Plan, delivery: Delivery) -> Row:
        row = {
            "request": delivery.body,
            "attempts": delivery.attempts,
            "latency_ms": delivery.latency_ms,
        }
        if delivery.failure:
            return row | {"status": delivery.failure.status, "error": str(delivery.failure)}
        completion = delivery.completion
        assert completion is not None
        return row | {
            "cache_key": plan.cache_key,
            "model_version": completion.model,
            "reply": completion.text,
            "input_tokens": completion.input_tokens,
            "output_tokens": completion.output_tokens,
            "cost_usd": cost_of(self._connection, plan.model, completion),
            **_judge(plan, completion),
        }


def _judge(plan: Plan, completion: Completion) -> dict[str, Any]:
    if completion.is_refusal:
        return {"status": Status.REFUSED, "error": "The model refused to answer."}
    try:
        return {"status": Status.OK, "result": plan.read(completion)}
    except Unreadable as problem:
        return {"status": Status.INVALID, "error": str(problem)}


def _needs_repair(plan: Plan, row: Row) -> bool:
    is_first = row["repair_of"] is None
    return row["status"] == Status.INVALID and is_first and isinstance(plan.request, Prompt)


def _reply(row: Row, figures: Row, *, is_cached: bool = False) -> Reply:
    return Reply(
        status=Status(row["status"]),
        value=row.get("result"),
        error=row.get("error"),
        text=row.get("reply"),
        model=row.get("model_version") or row["model"],
        judgment_id=row["id"],
        is_cached=is_cached,
        **{name: figures.get(name) for name in _SUMMED},
    )
