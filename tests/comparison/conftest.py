import functools

import pytest

from tests.comparison.lab import Lab


@pytest.fixture
def new_lab(api, project):
    return functools.partial(Lab, api, project)
