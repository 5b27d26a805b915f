"""How one metric has moved over the experiments that sat the same exam as the newest."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from opengrade_app.db.engine import call
from opengrade_app.experiments.board import list_board
from opengrade_app.experiments.browse_schemas import BoardListing, BoardRow
from state import figures, links
from state.address import Address
from state.charts import Dot, DotChart, Scale, share
from state.parts import Option
from state.results import headline, name_of
from state.verdicts import title_of

_EXPERIMENTS_SHOWN = 50


@dataclass(frozen=True, kw_only=True)
class Trend:
    metric: str = ""
    metrics: list[Option] = field(default_factory=list)
    chart: DotChart = field(default_factory=DotChart)


async def read_trend(
    address: Address, project_id: uuid.UUID, home: str, newest_first: Sequence[BoardRow]
) -> Trend:
    newest = next((row for row in newest_first if row.scores), None)
    if newest is None:
        return Trend()
    listing = BoardListing(limit=_EXPERIMENTS_SHOWN, dataset_id=newest.experiment.dataset_id)
    rows = (await call(list_board, project_id, listing)).rows
    # Another evaluator version is another measure, and a line between the two would mislead.
    series = {
        name_of(latest): [
            (row, value, score.n_scored)
            for row in reversed(rows)
            for score in row.scores
            if (score.evaluator_id, score.metric) == (latest.evaluator_id, latest.metric)
            and (value := headline(score)) is not None
        ]
        for latest in newest.scores
    }
    names = [name for name, points in series.items() if len(points) > 1]
    if not names:
        return Trend()
    metric = address.choice("trend", *names)
    points = series[metric]
    scale = Scale.of_scores([value for _row, value, _n in points])
    dots = [
        Dot(
            x=share(index, len(points) - 1),
            y=scale.place(value),
            label="",
            caption=f"{title_of(row.experiment)}: {figures.score(value)}, n = {n:,}",
            href=links.experiment(home, row.experiment.id),
            is_baseline=bool(row.aliases),
        )
        for index, (row, value, n) in enumerate(points)
    ]
    dataset = f"{newest.dataset_name} v{newest.dataset_version}"
    chart = DotChart(
        title=f"The last {len(dots)} experiments on {dataset}",
        dots=dots,
        line=" ".join(f"{dot.x},{100 - dot.y:.2f}" for dot in dots),
        x_ticks=[title_of(points[end][0].experiment) for end in (0, -1)],
        y_ticks=scale.ticks(),
    )
    return Trend(metric=metric, metrics=[Option(label=n, value=n) for n in names], chart=chart)
