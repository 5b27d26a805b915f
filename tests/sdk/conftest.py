from tests.comparison.conftest import new_lab  # noqa: F401
