import json

import pytest


@pytest.fixture(scope="session")
def published(shared):
    """The published cases of a statistic, by its name."""
    reference = json.loads((shared / "reference" / "statistics.json").read_text())

    def cases(name):
        assert reference[name]["cases"]
        return reference[name]["cases"]

    return cases
