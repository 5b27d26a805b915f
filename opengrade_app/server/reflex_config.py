"""Reflex's configuration, for compiling the frontend and for serving it."""

from typing import Any

import reflex as rx
from reflex.constants import StateManagerMode

_BAKED_IN_URL = "const endpoint = new URL(url_str);"
_SAME_ORIGIN_URL = """const baked = new URL(url_str);
  const endpoint = new URL(baked.pathname, globalThis.location?.origin ?? baked.origin);
  if (baked.protocol === "ws:") endpoint.protocol = endpoint.protocol.replace("http", "ws");
  return endpoint;"""


class SameOriginPlugin(rx.plugins.Plugin):
    """Makes the bundle talk to whichever origin served it, so one build fits every port."""

    def pre_compile(self, **context: Any) -> None:
        context["add_modify_task"]("utils/state.js", _use_same_origin)


def _use_same_origin(script: str) -> str:
    if _BAKED_IN_URL not in script and _SAME_ORIGIN_URL not in script:
        raise RuntimeError("Reflex's getBackendURL has changed; update SameOriginPlugin.")
    return script.replace(_BAKED_IN_URL, _SAME_ORIGIN_URL)


config = rx.Config(
    app_name="opengrade_app",
    app_module_import="opengrade_app.app",
    telemetry_enabled=False,
    show_built_with_reflex=False,
    cors_allowed_origins=[],
    # The default manager writes state, cookies included, to world-readable files.
    state_manager_mode=StateManagerMode.MEMORY,
    frontend_lazy_bundled_libraries=True,
    frontend_packages=["swagger-ui-dist@5.36.0", "@fontsource-variable/inter@6.0.1"],
    plugins=[SameOriginPlugin(), rx.plugins.RadixThemesPlugin()],
    disable_plugins=[rx.plugins.SitemapPlugin],
)
