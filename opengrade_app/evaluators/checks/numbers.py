"""Finds numbers in text, whole: 4 is not part of 42, 4.5, 4,000 or -4."""

import re
from decimal import Context, Decimal

_GAP = r"(?:[ \u00a0\u202f\u2009'’]|\\,|\{,\}|,\\!)"
_CURRENCY = r"(?:\\?\$|[¢£¥\u20a0-\u20c0])"
# A hyphen after a word, a number or another hyphen is not a sign: GPT-4, 10-15, 5%-7%, (a)-3.
# Scripts written without spaces, from Thai on, put their signs straight after a word.
_SIGN = r"(?:(?<![\dA-Za-z\u00c0-\u0dff%°)\]\-−–])[-−–－])"
_DIGITS = rf"""
    (?: \d{{1,3}} (?:{_GAP}\d{{3}}(?!\d))++ (?:[.,]\d++)?
      | \d++ (?:[.,]\d++)*+
      | (?<![\w.)\]])\.\d++
    )"""
_NUMBER = re.compile(
    rf"""
    (?=[-−–－.\\\d])
    (?P<sign>{_SIGN}{_CURRENCY}?)?
    (?: \\[dt]?frac\{{(?P<top>-?\d++)\}}\{{(?P<bottom>\d++)\}}
      | (?P<digits>{_DIGITS})
        (?: [eE](?P<exponent>[-+]?\d{{1,3}})(?!\w) | (?P<divisors>(?:/\d++(?:\.\d++)?)++) )?
    )""",
    re.VERBOSE,
)
_GAPS = re.compile(_GAP)
_DIGIT = re.compile(r"\d")
# Each way to write a number, with the characters that group its thousands and start its decimals.
_POINT_STYLE = (
    re.compile(r"(?:\d*+|(?!0)\d{1,3}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3}))(?:\.\d++)?"),
    ",",
    ".",
)
_COMMA_STYLE = re.compile(r"(?:\d++|(?!0)\d{1,3}(?:\.\d{3})+)(?:,\d++)?"), ".", ","
# Digits that end a name, as in CO2 or m3; USD18 is an amount.
_NAME_END = re.compile(r"(?<![A-Z]{2})[A-Z]$|[a-z]$")
# Enough of a text's end to hold its last number, and what comes before that.
_TAIL = 64
_DIVISION = Context(prec=60, traps=[])


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def numbers_in(text: str) -> list[str]:
    """Each number as it is written."""
    if not has_digit(text):
        return []
    return [part for match in _NUMBER.finditer(text) for part in _parts(match)]


def fence_numbers(text: str) -> str:
    """Put NUL round each number, so that a search for one cannot match part of another."""
    return _NUMBER.sub(lambda match: ",".join(f"\0{part}\0" for part in _parts(match)), text)


def last_number(text: str, *, decimal_comma: bool = False) -> Decimal | None:
    # No number spans two lines, so the last lines are usually all that has to be read.
    tail = text.rfind("\n", 0, max(len(text) - _TAIL, 0)) + 1
    for part in (text[tail:], text[:tail]):
        for match in reversed(list(_NUMBER.finditer(part))):
            start = match.start()
            if not (part[start].isdecimal() and _NAME_END.search(part[max(start - 3, 0) : start])):
                return _value(match, decimal_comma)
    return None


def _parts(match: re.Match[str]) -> list[str]:
    """One number, or each of a list such as 1,2,3."""
    written = match[0]
    is_list = "," in written and _decimal(match["digits"], decimal_comma=False) is None
    return written.split(",") if is_list else [written]


def _value(match: re.Match[str], decimal_comma: bool) -> Decimal | None:
    if match["top"]:
        value = _DIVISION.divide(Decimal(match["top"]), Decimal(match["bottom"]))
    elif (value := _decimal(match["digits"], decimal_comma)) is None:
        # The last of a list such as 1,2,3. A version or a date such as 1.2.3 has no value.
        _, comma, last = match["digits"].rpartition(",")
        return _decimal(last, decimal_comma) if comma else None
    if match["exponent"]:
        value = Decimal(f"{value:f}e{int(match['exponent'])}")
    elif divisors := match["divisors"]:
        if divisors.count("/") > 1:
            return None
        value = _DIVISION.divide(value, Decimal(divisors[1:]))
    if not value.is_finite():
        return None
    return value.copy_negate() if match["sign"] else value


def _decimal(digits: str, decimal_comma: bool) -> Decimal | None:
    """Only a number that both styles can read, such as 1,234 or 1.234, depends on the choice."""
    digits = _GAPS.sub("", digits)
    styles = (_COMMA_STYLE, _POINT_STYLE) if decimal_comma else (_POINT_STYLE, _COMMA_STYLE)
    for pattern, thousands, point in styles:
        if pattern.fullmatch(digits):
            return Decimal(digits.replace(thousands, "").replace(point, "."))
    return None
