from typing import Self

from pydantic import Field, model_validator

from opengrade_app.errors import Invalid
from opengrade_app.schemas import View
from opengrade_app.scores.schemas import Source, TraceScoreView
from opengrade_app.traces.schemas import (
    FilterValue,
    TraceFilter,
    TraceListing,
    TraceSummary,
)


class ScoredFilter(TraceFilter):
    failed_score: FilterValue = Field(default=None, description="Has a FAIL score of this name")
    score_source: Source | None = Field(default=None, description="The source of `failed_score`")
    needs_review: bool = Field(default=False, description="Has a FAIL score or a judge's ERROR")

    @model_validator(mode="after")
    def _source_of_something(self) -> Self:
        if self.score_source and not self.failed_score:
            raise Invalid("`score_source` narrows `failed_score`. Name the score too.")
        return self


class ScoredListing(ScoredFilter, TraceListing):
    pass


class ScoredSummary(TraceSummary):
    scores: list[TraceScoreView]


class ScoredPage(View):
    items: list[ScoredSummary]
    next_cursor: str | None
