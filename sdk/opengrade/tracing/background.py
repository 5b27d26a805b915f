"""Sends an application's spans and scores to its project, off the application's threads."""

import atexit
import functools
import os
import time
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan

from opengrade import settings
from opengrade.client import Client
from opengrade.tracing import sending
from opengrade.tracing.outbox import Outbox

_SECONDS_AT_EXIT = 10
_SECONDS_FOR_A_REQUEST = 30


class Background:
    def __init__(self) -> None:
        self.attributes = {
            f"opengrade.{name}": str(value)
            for name in ("environment", "version")
            if (value := settings.setting(name))
        }
        self._project = settings.slug_of(settings.project_name())
        self._client = Client(timeout=_SECONDS_FOR_A_REQUEST)
        self._open()
        atexit.register(self.flush, _SECONDS_AT_EXIT)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start_afresh)

    def add_span(self, span: ReadableSpan) -> None:
        self._spans.add(span, sending.span_size(span))

    def add_score(self, score: dict[str, Any]) -> None:
        self._scores.add(score, sending.score_size(score))

    def add_interaction(self, interaction: dict[str, Any]) -> None:
        self._interactions.add(interaction, sending.score_size(interaction))

    def flush(self, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        sent = [box.flush(deadline) for box in (self._spans, self._scores, self._interactions)]
        return all(sent)

    def _open(self) -> None:
        send_spans = functools.partial(sending.send_spans, self._client, self._project)
        send_scores = functools.partial(sending.send_scores, self._client, self._project)
        self._spans = Outbox("spans", send_spans, sending.SPAN_BATCH_BYTES)
        self._scores = Outbox("scores", send_scores, sending.SCORE_BATCH_BYTES)
        send = functools.partial(sending.send_interactions, self._client, self._project)
        # The server takes one to a request, so any size fills a batch.
        self._interactions = Outbox("interactions", send, batch_bytes=1)

    def _start_afresh(self) -> None:
        """A child has none of its parent's threads, and must not share its connections."""
        self._client.reconnect()
        self._open()
