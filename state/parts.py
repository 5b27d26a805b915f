"""What the shared components show, worded and ready to draw."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from state import figures
from state.address import Address

Tone = Literal["neutral", "good", "bad", "warning", "busy"]


@dataclass(frozen=True, kw_only=True)
class Badge:
    label: str = ""
    tone: Tone = "neutral"


@dataclass(frozen=True, kw_only=True)
class Stat:
    label: str
    value: str
    note: str = ""
    href: str = ""


@dataclass(frozen=True, kw_only=True)
class Fact:
    label: str
    value: str


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A tab or one value of a filter."""

    label: str
    href: str
    is_current: bool
    count: str = ""


@dataclass(frozen=True, kw_only=True)
class Option:
    label: str = ""
    value: str = ""


@dataclass(frozen=True, kw_only=True)
class Paging:
    summary: str = ""
    back: str = ""
    forward: str = ""


def known_facts(values: Mapping[str, object]) -> list[Fact]:
    return [
        Fact(label=label, value=str(value))
        for label, value in values.items()
        if value and value != figures.UNKNOWN
    ]


def choices(
    address: Address,
    parameter: str,
    labels: Mapping[str, str],
    counts: Mapping[str, int] | None = None,
) -> list[Choice]:
    """A link for each value of a parameter. The first is its default."""
    default, current = next(iter(labels)), address.choice(parameter, *labels)
    return [
        Choice(
            label=label,
            href=address.refined({parameter: None if value == default else value}),
            is_current=value == current,
            count=figures.count(counts[value]) if counts and value in counts else "",
        )
        for value, label in labels.items()
    ]


def numbered_paging(address: Address, *, page_size: int, total: int, anchor: str = "") -> Paging:
    def link(page: int) -> str:
        return address.changed({"page": page if page > 1 else None}) + anchor

    number, last = address.page_number, max(math.ceil(total / page_size), 1)
    first_row, last_row = (number - 1) * page_size + 1, min(number * page_size, total)
    return Paging(
        summary=f"{first_row:,}–{last_row:,} of {total:,}" if first_row <= total else "",
        back=link(min(number - 1, last)) if number > 1 else "",
        forward=link(number + 1) if number < last else "",
    )
