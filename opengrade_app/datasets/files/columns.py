"""Which column goes to which field of an item."""

import re
from collections.abc import Iterable, Sequence

ITEM_FIELDS = (
    "key",
    "input",
    "expected_output",
    "actual_output",
    "context",
    "metadata",
    "source_trace_id",
)
# Where a mapping can send a column.
TARGETS = (*ITEM_FIELDS, "expected_doc_ids", "ignore")

_NAMES = {target: target for target in TARGETS if target != "ignore"} | {
    "question": "input",
    "expected_answer": "expected_output",
}
# These often mean something else, so they count only when no column has one of the names above.
_GUESSES = {
    "query": "input",
    "prompt": "input",
    "questions": "input",
    "expected": "expected_output",
    "ground_truth": "expected_output",
    "reference_answer": "expected_output",
}
_NOT_A_LETTER = re.compile(r"[\W_]+")


def plain_name(column: str) -> str:
    """The same for `Expected Answer:`, `expectedAnswer` and `expected_answer`."""
    return _NOT_A_LETTER.sub("", column).casefold()


_FIELD_BY_NAME = {plain_name(name): field for name, field in _NAMES.items()}
_FIELD_BY_GUESS = {plain_name(name): field for name, field in _GUESSES.items()}
_KEY_BY_NAME = {plain_name(key): key for key in ("must_contain", "critical")}


def named_field(column: str) -> str | None:
    return _FIELD_BY_NAME.get(plain_name(column))


def metadata_key(column: str) -> str:
    """A column keeps its name, except that the keys OpenGrade itself reads take one spelling."""
    return _KEY_BY_NAME.get(plain_name(column), column)


def recognised_fields(cells: Iterable[str]) -> set[str]:
    names = [plain_name(cell) for cell in cells if 0 < len(cell) < 50]
    found = (_FIELD_BY_NAME.get(name) or _FIELD_BY_GUESS.get(name) for name in names)
    return {field for field in found if field}


def suggest_mapping(columns: Sequence[str]) -> dict[str, str]:
    """A target for every column. One that is not recognised goes to `metadata`."""
    mapping = {column: named_field(column) or "metadata" for column in columns}
    for column in columns:
        guess = _FIELD_BY_GUESS.get(plain_name(column))
        if guess and guess not in mapping.values():
            mapping[column] = guess
    return mapping
