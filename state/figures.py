"""Numbers as people read them."""

UNKNOWN = "–"


def count(number: int | None) -> str:
    return UNKNOWN if number is None else f"{number:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def compact(number: int | None) -> str:
    """A count that may run to billions, such as tokens."""
    if number is None or number < 1_000_000:
        return count(number)
    return f"{number / 1e6:.1f}M" if number < 999_950_000 else f"{number / 1e9:,.1f}B"


def percent(share: float | None) -> str:
    """A share that is neither none nor all never reads as 0% or 100%."""
    if share is None:
        return UNKNOWN
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}".replace(".0%", "%")


def percent_range(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 999.5:
        return f"{milliseconds:.0f} ms" if milliseconds >= 10 else f"{round(milliseconds, 2):g} ms"
    if milliseconds < 59_995:
        return f"{milliseconds / 1000:.2f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    if minutes < 60:
        return f"{minutes} min {seconds} s".removesuffix(" 0 s")
    return f"{minutes // 60:,} h {minutes % 60} min".removesuffix(" 0 min")


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    if 0 < amount < 0.00001:
        return "<$0.00001"
    return f"${amount:.5f}".rstrip("0") if 0 < amount < 0.009995 else f"${amount:,.2f}"


def cost(amount: float | None, n_unpriced: int) -> str:
    """A model with no known price never reads as free."""
    if n_unpriced:
        return f"≥ {dollars(amount)}" if amount else "unpriced"
    return dollars(amount)


def size(n_bytes: int) -> str:
    return f"{n_bytes / 1e6:.1f} MB" if n_bytes >= 999_500 else f"{max(n_bytes / 1e3, 1):.0f} kB"


def score(value: float | None, *, signed: bool = False) -> str:
    if value is None:
        return UNKNOWN
    # A cost in dollars can be far below a thousandth, and must not read as zero.
    digits = ".2g" if 0 < abs(value) < 0.0005 else ",.3f" if abs(value) < 10 else ",.1f"
    return f"{value + 0.0:{'+' if signed and value else ''}{digits}}".replace("-", "−")


def score_range(low: float, high: float) -> str:
    """An end that all but touches zero keeps its sign, and the other end's decimals."""
    is_coarse = high - low >= 0.01
    ends = (
        f"{end:+.3f}".replace("-", "−")
        if is_coarse and 0 < abs(end) < 1
        else score(end, signed=True)
        for end in (low, high)
    )
    return " to ".join(ends)


def p_value(value: float) -> str:
    return f"p = {value:.3g}" if value else "p < 1e-300"
