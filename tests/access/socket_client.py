"""Speaks Reflex's websocket protocol as a browser tab does."""

import json
import uuid
from contextlib import contextmanager

from websockets.sync.client import connect

ROUTE = {"pathname": "/", "asPath": "/", "query": {}}


class Tab:
    def __init__(self, socket):
        self.socket = socket

    def send(self, name, **payload):
        event = {"name": name, "payload": payload, "router_data": ROUTE}
        self.socket.send(f"42/_event,{json.dumps(['event', event])}")

    def read_until(self, wanted):
        """The next frame that holds this text."""
        while wanted not in (frame := self.socket.recv(timeout=20)):
            if frame == "2":
                self.socket.send("3")
        return frame


@contextmanager
def open_tab(server, headers, token=None):
    url = f"ws{server.url[4:]}/_event/?token={token or uuid.uuid4()}&EIO=4&transport=websocket"
    with connect(url, additional_headers=headers, proxy=None, max_size=None) as socket:
        socket.recv(timeout=20)
        socket.send("40/_event,")
        tab = Tab(socket)
        tab.read_until("40/_event")
        tab.send("reflex___state____state.hydrate")
        tab.snapshot = tab.read_until("delta")
        yield tab
