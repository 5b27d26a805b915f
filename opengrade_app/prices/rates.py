from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rates:
    """US dollars a million tokens. Cached tokens with no rate of their own cost as input does."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    per_request: float = 0.0

    def cost(
        self, input_tokens: int, output_tokens: int, cache_read: int = 0, cache_write: int = 0
    ) -> float:
        """`input_tokens` includes the cached ones, and `output_tokens` any reasoning."""
        millionths = (
            max(input_tokens - cache_read - cache_write, 0) * self.input
            + cache_read * (self.input if self.cache_read is None else self.cache_read)
            + cache_write * (self.input if self.cache_write is None else self.cache_write)
            + output_tokens * self.output
        )
        return millionths / 1e6 + self.per_request
