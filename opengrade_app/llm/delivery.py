"""Gets a request to the model, within the limits and the budget, retrying where that helps."""

import asyncio
import contextlib
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opengrade_app import jsontext
from opengrade_app.llm import budgets, pacing
from opengrade_app.llm.background import Grouped
from opengrade_app.llm.budgets import Hold, Room
from opengrade_app.llm.connection import Connection
from opengrade_app.llm.exchange import Completion, Prompt, Status
from opengrade_app.llm.failures import Failure
from opengrade_app.llm.line import line_for
from opengrade_app.llm.occasion import Occasion, Purpose
from opengrade_app.llm.plan import Plan, cost_of

_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 0.5, 30
_LONGEST_RETRY_AFTER_SECONDS = 300
_MOST_ATTEMPTS = 50
_BUDGET_POLL_SECONDS = 0.1
# This many failures that are not the request's fault, with no success, end a batch.
_HOPELESS_AFTER = 10
# What a provider wraps round a request. Beyond that, no token is shorter than a byte.
_OVERHEAD_TOKENS = 500

_book = Grouped(pacing.book)
_fits = Grouped(budgets.fit)
_reserve = Grouped(budgets.reserve)
_settle = Grouped(budgets.settle, patience=60)


@dataclass
class Delivery:
    """It ends with a completion or a failure. With no attempts, nothing was sent."""

    body: dict[str, Any] | None = None
    completion: Completion | None = None
    failure: Failure | None = None
    attempts: int = 0
    latency_ms: float | None = None


class Courier:
    """Delivers the requests of one batch."""

    def __init__(self, connection: Connection, occasion: Occasion) -> None:
        self.stopped = asyncio.Event()
        self._connection, self._options = connection, connection.options
        self._occasion = occasion
        self.line = line_for(connection)
        # A long batch queues here, so that a short one gets the line's next free slot.
        self._share = asyncio.Semaphore(self._options.max_concurrency)
        self._has_succeeded = False
        self._general_failures: list[Failure] = []

    async def deliver(self, plan: Plan, repair: Sequence[dict[str, str]] = ()) -> Delivery:
        delivery = Delivery()
        async with self._share, self.line.queues[self._occasion.purpose], self.line.slots:
            if len(self._general_failures) >= _HOPELESS_AFTER and not self._has_succeeded:
                last = self._general_failures[-1]
                reason = f"Not sent, as the calls before it all failed. {last}"
                return Delivery(failure=Failure(last.status, reason))
            try:
                delivery.completion = await self._persist(plan, repair, delivery)
                self._has_succeeded = True
            except Failure as failure:
                delivery.failure = failure
                if failure.is_general:
                    self._general_failures.append(failure)
        return delivery

    async def _persist(
        self, plan: Plan, repair: Sequence[dict[str, str]], delivery: Delivery
    ) -> Completion:
        line, retries, timeouts = self.line, 0, 0
        n_answered = line.n_answered
        while True:
            left_out = set(line.refused[plan.model])
            body = line.wire.body(plan.request, plan.model, repair, left_out)
            try:
                return await self._attempt(plan, body, delivery)
            except Failure as failure:
                if failure.wants_shorter_reply and (shorter := plan.with_shorter_reply()):
                    plan = shorter
                    continue
                if line.learn(plan.model, failure, left_out):
                    continue
                if not failure.is_passing or delivery.attempts >= _MOST_ATTEMPTS:
                    raise
                # While other calls get through, a 429 only means that this one must wait its turn.
                if failure.status == Status.RATE_LIMITED and line.n_answered > n_answered:
                    retries, n_answered = 0, line.n_answered
                retries += 1
                # A call that timed out may have been charged, so it gets only one more try.
                timeouts += failure.status == Status.TIMED_OUT
                if retries > self._options.max_retries or timeouts > 1:
                    raise
                await self._back_off(failure, retries)

    async def _back_off(self, failure: Failure, retries: int) -> None:
        if failure.retry_after is None:
            longest = min(_FIRST_BACKOFF_SECONDS * 2 ** (retries - 1), _LONGEST_BACKOFF_SECONDS)
            await self._sleep(longest * random.uniform(0.75, 1))
        elif failure.retry_after > _LONGEST_RETRY_AFTER_SECONDS:
            wait = f"It asks for a wait of {failure.retry_after:,.0f} s."
            raise Failure(failure.status, f"{failure} {wait}")
        else:
            until = time.monotonic() + failure.retry_after
            self.line.paused_until = max(self.line.paused_until, until)

    async def _attempt(self, plan: Plan, body: dict[str, Any], delivery: Delivery) -> Completion:
        hold = self._hold_for(plan, body)
        await self._wait_for_turn(plan, hold)
        if hold:
            await self._reserve(hold)
        delivery.body = body
        delivery.attempts += 1
        started = time.monotonic()
        try:
            completion = await self.line.send(body, self._options.timeout_seconds)
        except Failure as failure:
            if hold:
                await _settle((hold, hold.amount if failure.status == Status.TIMED_OUT else 0))
            raise
        finally:
            delivery.latency_ms = round((time.monotonic() - started) * 1000, 1)
        if hold:
            await _settle((hold, self._charge(plan, hold, completion)))
        return completion

    async def _wait_for_turn(self, plan: Plan, hold: Hold | None) -> None:
        await self._sleep(0)
        while (pause := self.line.paused_until - time.monotonic()) > 0:
            await self._sleep(pause)
        if spacing := pacing.spacing(self._options, sum(plan.likely_tokens())):
            # A call that will not be made must not use up the rate.
            if hold and not await _fits(hold):
                raise Failure(Status.OVER_BUDGET, hold.budget.refusal)
            await self._sleep(await _book((self._connection.address, spacing)))

    def _hold_for(self, plan: Plan, body: dict[str, Any]) -> Hold | None:
        occasion = self._occasion
        if not occasion.budget and occasion.purpose not in (Purpose.LIVE, Purpose.ESCALATION):
            return None
        most_in = len(jsontext.dumps(body).encode()) + _OVERHEAD_TOKENS
        most_out = plan.request.max_tokens if isinstance(plan.request, Prompt) else None
        most_out = most_out or most_in
        rates = self._connection.rates(plan.model, most_in)
        budget = occasion.budget or budgets.daily(self._options, is_priced=rates is not None)
        if budget.unit == "tokens":
            most = most_in + most_out
        elif rates is None:
            raise Failure(Status.OVER_BUDGET, "A budget in dollars needs a model with a price.")
        else:
            most = rates.cost(most_in, most_out)
        return Hold(budget, most, self._options.timeout_seconds)

    async def _reserve(self, hold: Hold) -> None:
        while (room := await _reserve(hold)) == Room.NOT_YET:
            await self._sleep(_BUDGET_POLL_SECONDS)
        if room == Room.NONE:
            raise Failure(Status.OVER_BUDGET, hold.budget.refusal)

    def _charge(self, plan: Plan, hold: Hold, completion: Completion) -> float:
        if completion.input_tokens is None or completion.output_tokens is None:
            return hold.amount
        if hold.budget.unit == "tokens":
            return completion.input_tokens + completion.output_tokens
        return cost_of(self._connection, plan.model, completion) or 0

    async def _sleep(self, seconds: float) -> None:
        if seconds > 0:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.stopped.wait(), seconds)
        if self.stopped.is_set():
            raise Failure(Status.CANCELLED, "The call was cancelled.")
