"""How a metric's scores are spread, in one experiment or in several on the same axes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from opengrade_app.comparison.wording import amount
from opengrade_app.experiments.browse_schemas import Distribution
from state import figures, links
from state.charts import Scale, share
from state.results import name_of


@dataclass(frozen=True, kw_only=True)
class HistogramBar:
    height: float
    caption: str
    href: str


@dataclass(frozen=True, kw_only=True)
class Histogram:
    bars: list[HistogramBar] = field(default_factory=list)
    ticks: list[str] = field(default_factory=list)


def tallest_share(distributions: Sequence[Distribution]) -> float:
    """The largest share of an experiment's items that any one bin holds."""
    counts = ([each.n_items for each in distribution.bins] for distribution in distributions)
    return max(max(each) / max(sum(each), 1) for each in counts)


def histogram_of(
    distribution: Distribution, tallest: float, home: str, experiment_id: str
) -> Histogram:
    bins = distribution.bins
    total = sum(each.n_items for each in bins)

    def items(low: float, high: float) -> str:
        # The outer bins are open, as they are when the items are counted.
        bounds = {
            "score_from": low if low != bins[0].low else None,
            "score_below": high if high != bins[-1].high else None,
        }
        return (
            f"{links.experiment(home, experiment_id, metric=name_of(distribution), **bounds)}#items"
        )

    bars = [
        HistogramBar(
            height=share(each.n_items, total * tallest),
            caption=f"{figures.counted(each.n_items, 'item')} "
            f"from {amount(each.low)} to {amount(each.high)}",
            href=items(each.low, each.high) if each.n_items else "",
        )
        for each in bins
    ]
    return Histogram(bars=bars, ticks=Scale(bins[0].low, bins[-1].high).ticks())
