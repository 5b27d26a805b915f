"""Assembles the Reflex app and mounts the API on its backend."""

import functools
import importlib
import pkgutil

import reflex as rx

import pages
from api.application import create_api
from api.guard.ui import mount_ui
from opengrade_app import ROOT
from state.access import ScopeGuard
from state.frame import report_fault

# A page module registers its route when it is imported.
for found in pkgutil.iter_modules(pages.__path__, "pages."):
    importlib.import_module(found.name)

_ASSETS = ROOT / "assets"
# The pages' own stylesheets come last, so that they can adjust the shared ones.
_STYLESHEETS = [*sorted(_ASSETS.glob("styles/*.css")), *sorted(_ASSETS.glob("styles/pages/*.css"))]

app = rx.App(
    api_transformer=functools.partial(mount_ui, create_api()),
    stylesheets=[sheet.relative_to(_ASSETS).as_posix() for sheet in _STYLESHEETS],
    head_components=[
        rx.el.link(rel="icon", href="/favicon.svg", type="image/svg+xml"),
        rx.el.script(src="/session.js"),
        rx.el.script(src="/zone.js"),
    ],
    backend_exception_handler=report_fault,
)
app.add_middleware(ScopeGuard())
