"""What a convention's table is made of.

A table maps a field to its sources, best first. The fields are the keys of `COLUMN_FIELDS` and
`CONTENT_FIELDS` in `lookup`, which also tidy each value, so a source need not check types.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from opengrade_app.traces.payload import Attributes


class Derived(NamedTuple):
    """A value that `read` builds from a span's attributes, if the span has `attribute`."""

    attribute: str
    read: Callable[[Attributes], Any]


class Prefixed(NamedTuple):
    """All the attributes whose names begin with `prefix`, by the rest of their names."""

    prefix: str

    def read(self, attributes: Attributes) -> Attributes:
        start = len(self.prefix)
        return {
            key[start:]: value for key, value in attributes.items() if key.startswith(self.prefix)
        }


# A plain string is the name of an attribute whose value is taken as it is.
Source = str | Derived | Prefixed
Table = Mapping[str, tuple[Source, ...]]


def through(attribute: str, convert: Callable[[Any], Any]) -> Derived:
    return Derived(attribute, lambda attributes: convert(attributes[attribute]))


def named(attribute: str, meanings: Mapping[str, str]) -> Derived:
    """What the attribute's value, in any case, stands for. Other values say nothing."""
    return through(attribute, lambda value: meanings.get(str(value).lower()))


def numbered(attributes: Attributes, prefix: str) -> list[Attributes]:
    """Undo the flattening of a list: `prefix.0.a` and `prefix.1.a` give two dicts with `a`."""
    start = prefix + "."
    groups: dict[int, Attributes] = {}
    for key, value in attributes.items():
        if key.startswith(start):
            number, _, rest = key[len(start) :].partition(".")
            if number.isdecimal() and len(number) < 10:
                groups.setdefault(int(number), {})[rest] = value
    return [groups[number] for number in sorted(groups)]


def flattened_list(
    prefix: str, first_keys: tuple[str, ...], read_one: Callable[[Attributes], Any]
) -> tuple[Derived, ...]:
    """Sources for a flattened list, which is there if its first element has one of these keys."""

    def read(attributes: Attributes) -> list[Any]:
        return [read_one(element) for element in numbered(attributes, prefix)]

    return tuple(Derived(f"{prefix}.0.{key}", read) for key in first_keys)
