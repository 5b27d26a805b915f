"""Shows a spreadsheet's numbers and dates as a person sees them."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

# The formats that a workbook uses by number without spelling them out (ECMA-376, 18.8.30).
BUILT_IN_FORMATS = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}

_LITERAL = r'(?:"[^"]*"|\\.|[_*].|\[[^\]<>=]*\]|[ $€£¥₹%])*'
_FORMAT = re.compile(rf"({_LITERAL})([#,]*[0,]*0)(?:\.(0+))?({_LITERAL})(?:;.*)?")
_DECORATION = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]')
_LONGEST_FORMAT = 255
# Wide enough for the largest float with the most decimals that a format can ask for.
_ROUNDING = Context(prec=600, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class NumberFormat:
    """Percentages, currencies, fixed decimals, thousands and leading zeros."""

    before: str
    after: str
    digits: int
    decimals: int
    grouped: bool
    percent: bool

    def show(self, value: float) -> str:
        number = _as_typed(value) * (100 if self.percent else 1)
        rounded = _ROUNDING.quantize(number, Decimal(1).scaleb(-self.decimals))
        whole, point, fraction = f"{rounded.copy_abs():{',' * self.grouped}f}".partition(".")
        sign = "-" if rounded < 0 else ""
        return f"{sign}{self.before}{whole.zfill(self.digits)}{point}{fraction}{self.after}".strip()


def parse_format(code: str) -> NumberFormat | None:
    """None for General, for dates, and for the rare formats that are shown as General."""
    match = _FORMAT.fullmatch(code) if len(code) <= _LONGEST_FORMAT else None
    if match is None:
        return None
    before, whole, decimals, after = match.groups("")
    return NumberFormat(
        before=_DECORATION.sub(r"\1\2\3", before),
        after=_DECORATION.sub(r"\1\2\3", after),
        digits=whole.count("0"),
        decimals=len(decimals),
        grouped="," in whole,
        percent="%" in _DECORATION.sub("", before + after),
    )


def show(value: object) -> str:
    """A cell with no number format. Dates are ISO 8601, which reads the same in every country."""
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            return f"{_as_typed(value):f}"
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime():
            return f"{value.date()} {show(value.time())}"
        case time():
            return value.isoformat("auto" if value.second or value.microsecond else "minutes")
        case date():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _as_typed(value: float) -> Decimal:
    """A spreadsheet shows 15 digits, which hides the noise in a sum such as 0.1 + 0.2."""
    return Decimal(f"{value:.15g}")
