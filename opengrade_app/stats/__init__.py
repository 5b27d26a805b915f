"""Statistics as pure functions. None means that the data cannot say."""
