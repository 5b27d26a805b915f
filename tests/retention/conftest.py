from tests.alerts.conftest import watched

__all__ = ["watched"]
