"""What the shared components show, worded and ready to draw."""

from dataclasses import dataclass
from typing import Literal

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
    label: str
    value: str


@dataclass(frozen=True, kw_only=True)
class Paging:
    summary: str = ""
    back: str = ""
    forward: str = ""


def choices(address: Address, parameter: str, labels: dict[str, str]) -> list[Choice]:
    """A link for each value of a parameter. The first is its default."""
    default, current = next(iter(labels)), address.choice(parameter, *labels)
    return [
        Choice(
            label=label,
            href=address.refined({parameter: None if value == default else value}),
            is_current=value == current,
        )
        for value, label in labels.items()
    ]


def numbered_paging(address: Address, *, page_size: int, total: int) -> Paging:
    number, last = address.page_number, max(-(-total // page_size), 1)
    first_row, last_row = (number - 1) * page_size + 1, min(number * page_size, total)
    previous = min(number - 1, last)
    return Paging(
        summary=f"{first_row:,}–{last_row:,} of {total:,}" if first_row <= total else "",
        back=address.changed({"page": previous if previous > 1 else None}) if previous else "",
        forward=address.changed({"page": number + 1}) if number < last else "",
    )
