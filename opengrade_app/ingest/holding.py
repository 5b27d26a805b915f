"""Holds projects for a transaction, and reads what each wants done with its spans."""

import functools
import uuid
from collections.abc import Collection
from typing import NamedTuple

import pydantic_core

from opengrade_app.ingest.statements import Connection
from opengrade_app.masking.masker import Masker, Masking, masker_of
from opengrade_app.price_overrides.price_list import PriceList
from opengrade_app.prices.rates import Rates

# One statement, read afresh for each transaction: once a change is saved, no span escapes it.
_HOLD = """
    SELECT held.id, (
        SELECT json_object_agg(
            model, json_build_array(input, output, cache_read, cache_write) ORDER BY model
        )::text FROM price_overrides WHERE project_id = held.id
    ), emails, phones, cards, patterns, salt,
    CASE WHEN held.id = ANY(%(alone)s::uuid[]) THEN pg_advisory_xact_lock(turn)
        ELSE pg_advisory_xact_lock_shared(turn) END::text
    FROM (
        SELECT id, hashtextextended('ingest/' || id, 0) AS turn FROM projects
        WHERE id = ANY(%(all)s::uuid[]) ORDER BY id FOR KEY SHARE
    ) AS held LEFT JOIN masking_rules ON project_id = held.id ORDER BY held.id
"""


class HeldProject(NamedTuple):
    prices: PriceList
    masker: Masker | None


def hold_projects(
    connection: Connection, project_ids: Collection[uuid.UUID], alone: Collection[uuid.UUID] = ()
) -> dict[uuid.UUID, HeldProject]:
    """Those of the projects that exist. None of them can be deleted before the commit.

    No other writer holds those in `alone` meanwhile, which writing log records needs.
    """
    rows = connection.execute(_HOLD, {"all": list(project_ids), "alone": list(alone)})
    return {
        project_id: HeldProject(_price_list(prices), _masker(*masking))
        for project_id, prices, *masking, _ in rows
    }


def _masker(
    emails: bool, phones: bool, cards: bool, patterns: list[str], salt: bytes | None
) -> Masker | None:
    return masker_of(Masking(emails, phones, cards, tuple(patterns), salt)) if salt else None


@functools.lru_cache(maxsize=256)
def _price_list(overrides: str | None) -> PriceList:
    listed = pydantic_core.from_json(overrides or "{}")
    return PriceList({model: Rates(*rates) for model, rates in listed.items()})
