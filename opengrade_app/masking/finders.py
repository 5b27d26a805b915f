"""Finds email addresses, card numbers and phone numbers. Each search is linear in the text."""

import re
from collections.abc import Callable, Iterator

Found = Iterator[tuple[int, int]]

# Letters of the scripts that put spaces between words: others would run into the sentence.
_LETTER = "A-Za-z\u00c0-\u052f"
_MAILBOX = rf"[{_LETTER}0-9._+-]"
_EMAIL = re.compile(
    rf"(?<!{_MAILBOX}){_MAILBOX}++(?:@|%40)(?:[{_LETTER}0-9-]{{1,63}}\.){{1,8}}[{_LETTER}]{{2,24}}"
)

_GAP = "[ \u00a0\u202f\u2010-\u2013-]"
_BREAK = f"(?:{_GAP}|[./])"
# Not inside a word or a decimal fraction. An escape, as in JSON that was cut off, is no word.
_BEFORE = r"(?:(?<![\dA-Za-z])(?<!\d\.)|(?<=\\[nrt]))"
_AFTER = r"(?![\dA-Za-z]|\.\d)"
_MANY_DIGITS = re.compile(rf"\d(?:(?:{_BREAK}|[()]){{0,3}}\d){{6}}")
_UUID = r"[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"
_DATE = r"\d\d?[./-]\d\d?[./-](?:19|20)\d\d(?!\d)"


def _numbers(*shapes: str) -> re.Pattern[str]:
    """A UUID is matched so that it is stepped over."""
    return re.compile(rf"{_BEFORE}(?:{_UUID}|(?P<number>{'|'.join(shapes)}){_AFTER})")


# No issuer's numbers begin with 1, which keeps timestamps out.
_CARD = _numbers(
    r"[2-6]\d{12,18}",
    rf"[2-6]\d{{3}}(?:(?:{_GAP}|\.)\d{{4}}){{3}}",
    rf"3\d{{3}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}",
)
_PHONE = _numbers(
    # With a country code.
    rf"(?:\+|00)[1-9](?:(?:{_BREAK}|[()]){{0,3}}\d){{7,14}}",
    # North America.
    rf"(?:1{_BREAK}?)?(?:\(\d{{3}}\){_GAP}?|\d{{3}}{_BREAK})\d{{3}}{_BREAK}\d{{4}}",
    r"[2-9]\d\d[2-9]\d{6}",
    # With a trunk prefix, as in most of Europe and Asia.
    rf"(?!{_DATE})(?:\((?=\d{{2,5}}\)))?0[1-9](?:\)?{_BREAK}?\d){{7,10}}",
    # Mobiles in China and India.
    rf"1[3-9]\d{_GAP}?\d{{4}}{_GAP}?\d{{4}}",
    rf"[6-9]\d{{4}}{_GAP}?\d{{5}}",
)


def emails(text: str) -> Found:
    if "@" in text or "%40" in text:
        yield from (match.span() for match in _EMAIL.finditer(text))


def cards(text: str) -> Found:
    return _find_numbers(_CARD, text, _passes_luhn)


def phones(text: str) -> Found:
    return _find_numbers(_PHONE, text, bool)


def _find_numbers(pattern: re.Pattern[str], text: str, is_one: Callable[[str], bool]) -> Found:
    position = 0 if _MANY_DIGITS.search(text) else len(text)
    while match := pattern.search(text, position):
        position = match.end()
        if match["number"] and is_one(match["number"]):
            yield match.span()
        elif match["number"]:
            # A card may begin at its second group, as after a year.
            position = match.start() + 1


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
