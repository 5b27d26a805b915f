from tests.traces.conftest import tracing

__all__ = ["tracing"]
