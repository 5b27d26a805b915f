"""Runs the demo's steps against the server at the URL given, in a process of its own."""

import os
import sys
from collections.abc import Callable

from opengrade.errors import OpenGradeError
from opengrade_app.demo import alerts, experiments, interactions, production, project_settings
from opengrade_app.demo.target import Target
from opengrade_app.settings import settings

# A step adds only what is missing, and gives the links that are worth opening, by their titles.
STEPS: tuple[Callable[[Target], dict[str, str]], ...] = (
    project_settings.run,
    production.run,
    experiments.run,
    interactions.run,
    alerts.run,
)


def main(url: str) -> None:
    # The user's own exporter settings and proxies would send the demo, and the key, elsewhere.
    for name in list(os.environ):
        if name.startswith("OTEL_") or name.upper().endswith("_PROXY"):
            del os.environ[name]
    key = settings().api_key
    print("Running the demo's help desk, on a simulated clock...", flush=True)
    try:
        target = Target(url, key.get_secret_value() if key else None)
        links = {"The project": target.page()}
        for step in STEPS:
            links |= step(target)
    except OpenGradeError as error:
        sys.exit(f"opengrade: The demo stopped, but the server is still running. {error}")
    listing = "".join(f"\n  {title}\n    {link}" for title, link in links.items())
    print(f"The demo is ready. Ctrl-C stops the server.\n{listing}\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
