"""An evaluation's baseline, gate and promotion."""

import contextlib
import uuid
from collections.abc import Mapping
from typing import Any

from opengrade import gate
from opengrade.client import Client
from opengrade.errors import BadConfiguration, NotFound
from opengrade.policies import needs_baseline
from opengrade.resources import Json
from opengrade.resources.experiments import alias_in
from opengrade.results import GateResult


class Release:
    """Made before the task runs, so that a slip in its settings costs no run."""

    def __init__(
        self,
        client: Client,
        project: Json,
        baseline: str | None,
        policy: Mapping[str, Any] | None,
        promote: str | None,
    ) -> None:
        self._client, self._project, self._policy = client, project, policy
        self._baseline, self._alias = baseline, alias_in(baseline)
        self._target = None if promote is None else promote.removeprefix("alias:").strip()
        if self._target is not None and (not 0 < len(self._target) <= 200 or "/" in self._target):
            raise BadConfiguration("The alias to promote needs a name without '/', such as main.")
        if self._target and policy is None:
            raise BadConfiguration("Only a gate that passes promotes. Give a policy too.")
        self.baseline_id = gate.find_baseline(client, project["id"], baseline)
        if policy is not None:
            self._refuse_if_unusable(policy)

    def check(self, experiment: Json) -> GateResult | None:
        if self._alias:
            # It may have moved while the task ran.
            self.baseline_id = gate.find_baseline(self._client, self._project["id"], self._baseline)
        subject = self._client, self._project, experiment
        if self._policy is None:
            return None
        if self.baseline_id or not self._alias:
            return gate.check_against(*subject, self._policy, self.baseline_id)
        if self._alias == self._target:
            return gate.first_baseline(*subject, self._policy, self._alias)
        return gate.missing_baseline(*subject, self._alias)

    def promote(self, experiment: Json, result: GateResult | None, *, force: bool) -> str | None:
        """The alias that was moved, if one was."""
        if not (self._target and result and (result.passed or force)):
            return None
        outcome = "gate passed" if result.passed else "forced, although the gate failed"
        self._client.aliases.set(
            self._project["id"],
            self._target,
            experiment["id"],
            note=f"{outcome} (version {experiment['version']})"
            if experiment["version"]
            else outcome,
            # The gate compared the two on the items they share, so the dataset may differ.
            force=force or self._target == self._alias,
        )
        return self._target

    def _refuse_if_unusable(self, policy: Mapping[str, Any]) -> None:
        # The server reads the policy before it looks for the experiment.
        with contextlib.suppress(NotFound):
            no_experiment = str(uuid.UUID(int=0))
            self._client.experiments.release_check(self._project["id"], no_experiment, policy)
        if not self._baseline and needs_baseline(policy):
            raise BadConfiguration(
                "The policy compares with a baseline. Name one, such as 'baseline: alias:main'."
            )
