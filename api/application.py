"""Assembles the FastAPI application from every module here that has a `router`."""

import importlib
import pkgutil
from typing import Any

from fastapi import FastAPI

import api
from api.errors import install_error_handlers
from api.guard.browsers import BrowserGuard
from api.guard.ui import no_such_route
from api.routing import KeepEncodedSlashes
from opengrade_app import __version__


def create_api() -> FastAPI:
    application = FastAPI(
        title="OpenGrade",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        # An OTLP exporter takes a redirect for success, and drops the batch.
        redirect_slashes=False,
        # OTEL_* variables in this shell are meant for the user's application, and often point here.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    install_error_handlers(application)
    application.add_middleware(KeepEncodedSlashes)
    application.add_middleware(BrowserGuard)
    application.router.default = no_such_route
    for found in pkgutil.iter_modules(api.__path__, "api."):
        if router := getattr(importlib.import_module(found.name), "router", None):
            application.include_router(router)
    _document_keys(application)
    return application


def _document_keys(application: FastAPI) -> None:
    generate = application.openapi

    def with_keys() -> dict[str, Any]:
        schema = generate()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return schema

    application.openapi = with_keys
