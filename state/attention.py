"""What needs attention in a project, most urgent first."""

from dataclasses import dataclass

from opengrade_app.overview.activity import Troubles
from state import figures, links
from state.latest import Latest
from state.parts import Badge, Tone


@dataclass(frozen=True, kw_only=True)
class Concern:
    kind: Badge
    sentence: str
    href: str


def concerns_of(home: str, found: Troubles, latest: Latest) -> list[Concern]:
    concerns = [
        Concern(
            kind=Badge(label="Alert firing", tone="bad"),
            sentence=f"{rule.name}: {rule.description}.",
            href=links.alerts(home, rule=rule.id),
        )
        for rule in found.firing
    ]

    def add(label: str, tone: Tone, sentence: str, href: str) -> None:
        concerns.append(Concern(kind=Badge(label=label, tone=tone), sentence=sentence, href=href))

    if latest.worse_on:
        add(
            "Regression",
            "bad",
            f"The latest experiment is worse on {latest.worse_on}.",
            latest.href,
        )
    if found.n_errors:
        errors = f"{found.n_errors:,} of {figures.counted(found.n_traces, 'trace')}"
        href = links.traces(home, range="24h", status="error")
        add("Errors", "warning", f"{errors} in the last 24 hours had an error.", href)
    if count := found.n_needs_review:
        subjects = "1 trace or interaction" if count == 1 else f"{count:,} traces and interactions"
        sentence = f"{subjects} in the last 24 hours failed a score or could not be judged."
        add("Needs review", "warning", sentence, links.traces(home, range="24h", needs_review=1))
    if found.has_gone_quiet:
        sentence = "No trace came in the last 24 hours, though some did in the week before."
        add("Gone quiet", "warning", sentence, links.production(home, range="30d"))
    return concerns
