"""Assembles the Reflex app and mounts the API on its backend."""

import importlib
import pkgutil

import reflex as rx

import pages
from api.application import create_api

# A page module registers its route when it is imported.
for found in pkgutil.iter_modules(pages.__path__, "pages."):
    importlib.import_module(found.name)

app = rx.App(api_transformer=create_api())
