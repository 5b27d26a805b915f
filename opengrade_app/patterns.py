"""Users' regular expressions, in RE2, where no pattern can backtrack."""

from typing import Any

import re2

from opengrade_app import limits
from opengrade_app.schemas import too_long

NO_BACKTRACKING = "Look-ahead, look-behind and back-references are not supported"


def compile_pattern(pattern: str, *, case_sensitive: bool) -> Any:
    """An RE2 pattern that searches UTF-8 bytes. Raises ValueError with the reason."""
    options = re2.Options()
    options.case_sensitive = case_sensitive
    options.max_mem = limits.PATTERN_MEMORY_BYTES
    options.never_capture = True
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        if reason.startswith(("pattern too large", "invalid repetition size")):
            raise too_long(f"{reason[:200]}. Use smaller repeat counts") from None
        raise ValueError(f"{reason[:200]}. {NO_BACKTRACKING}") from None
