"""Assembles the FastAPI application from every module here that has a `router`."""

import importlib
import pkgutil

from fastapi import FastAPI

import api
from api.errors import install_error_handlers
from opengrade_app import __version__, limits


def create_api() -> FastAPI:
    application = FastAPI(
        title="OpenGrade",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        max_body_size=limits.BODY_BYTES,
        # OTEL_* variables in this shell are meant for the user's application, and often point here.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    install_error_handlers(application)
    for found in pkgutil.iter_modules(api.__path__, "api."):
        if router := getattr(importlib.import_module(found.name), "router", None):
            application.include_router(router)
    return application
