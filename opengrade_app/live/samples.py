"""What evaluators read of an interaction and of a trace."""

from opengrade_app.evaluators.sample import Sample, sample_from
from opengrade_app.experiments.trace_answers import StoredTrace
from opengrade_app.live.models import LiveInteraction
from opengrade_app.llm.occasion import Subject
from opengrade_app.traces.rollup import merged_metadata


def interaction_sample(interaction: LiveInteraction) -> Sample:
    """Its metadata may give `latency_ms`, `total_tokens`, `cost_usd` and `tool_calls`."""
    metadata = interaction.meta or {}
    return sample_from(
        input=interaction.question,
        output=interaction.answer,
        context=metadata | {"documents": interaction.documents},
        metadata=metadata,
        subject=Subject(interaction_id=interaction.id),
    )


def trace_sample(trace: StoredTrace) -> Sample:
    """A failed trace is counted as an error already, so it is graded only on what it holds."""
    question, answer = trace.exchange()
    return sample_from(
        input=question,
        output=answer["output"],
        context=answer["context"],
        metadata=merged_metadata([node.span for node in trace.nodes]),
        subject=Subject(trace_id=trace.trace_id),
    )
