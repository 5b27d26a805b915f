"""The web process: UI, REST and OTLP on the socket that the supervisor hands over."""

import socket
import sys

import uvicorn

from opengrade_app import limits
from opengrade_app.processes import prepare_to_serve
from opengrade_app.server import frontend


def main(handle: int, *, with_ui: bool) -> None:
    prepare_to_serve()
    if with_ui:
        frontend.enter_runtime_directory()
    factory = "opengrade_app.app:app" if with_ui else "api.application:create_api"
    config = uvicorn.Config(
        factory,
        factory=True,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
        ws_max_size=limits.BODY_BYTES,
    )
    listener = socket.socket(fileno=handle)
    listener.set_inheritable(False)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]), with_ui=sys.argv[2] == "ui")
