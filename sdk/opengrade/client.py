"""The REST API of an OpenGrade server, grouped by what it acts on."""

from opengrade.connection import Connection
from opengrade.resources.datasets import Datasets
from opengrade.resources.evaluators import Evaluators, MetricsSets
from opengrade.resources.experiments import Aliases, AppConfigs, Experiments
from opengrade.resources.interactions import Interactions
from opengrade.resources.projects import Projects
from opengrade.resources.traces import Traces


class Client(Connection):
    """Methods return the API's JSON. `project` is an id or a slug; other fields are the API's.

    `request` reaches every route that has no method.
    """

    def __init__(
        self, url: str | None = None, *, api_key: str | None = None, timeout: float = 300
    ) -> None:
        super().__init__(url, api_key=api_key, timeout=timeout)
        self.projects = Projects(self)
        self.datasets = Datasets(self)
        self.experiments = Experiments(self)
        self.aliases = Aliases(self)
        self.app_configs = AppConfigs(self)
        self.evaluators = Evaluators(self)
        self.metrics_sets = MetricsSets(self)
        self.traces = Traces(self)
        self.interactions = Interactions(self)
