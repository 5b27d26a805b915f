"""What stays in the URL from one tab of Production to the next."""

from urllib.parse import parse_qsl

import reflex as rx

from state.address import with_query
from state.frame import FrameState

SHARED = ("range", "since", "until", "environment", "version")


class ProductionTabsState(FrameState):
    @rx.var
    def shared_query(self) -> str:
        query = dict(parse_qsl(self.loaded_url.partition("?")[2]))
        return with_query("", {name: query.get(name) for name in SHARED})
