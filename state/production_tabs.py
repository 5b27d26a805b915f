"""What the tabs of Production share: a stretch of time, an environment and a version."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid
from opengrade_app.monitoring.service import get_facets
from opengrade_app.overview.activity import trace_extent
from opengrade_app.traces.schemas import Facet
from state import snippets
from state.address import Address, with_query
from state.frame import FrameState
from state.parts import Choice, Option
from state.traffic import RANGES, SHARED, Stretch, known_zone

CUSTOM_RANGE = "custom-range"


@dataclass(frozen=True, kw_only=True)
class Picker:
    options: list[Option] = field(default_factory=list)
    """Empty if no trace has such a value."""
    current: str = ""


class ProductionTabsState(FrameState):
    connect_code: rx.Field[str] = rx.field("")
    """Set while the project has no traces."""
    ranges: rx.Field[list[Choice]] = rx.field(default_factory=list)
    exact_bounds: rx.Field[list[str]] = rx.field(default_factory=list)
    typed_since: rx.Field[str] = rx.field("")
    typed_until: rx.Field[str] = rx.field("")
    environments: rx.Field[Picker] = rx.field(default_factory=Picker)
    versions: rx.Field[Picker] = rx.field(default_factory=Picker)

    @rx.var
    def shared_query(self) -> str:
        query = dict(parse_qsl(self.loaded_url.partition("?")[2]))
        return with_query("", {name: query.get(name) for name in SHARED})

    @rx.event
    @requires(Scope.READ)
    def choose_range(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(CUSTOM_RANGE):
            zone = ZoneInfo(known_zone(self.zone))
            since, until = (_moment(form.get(name), zone) for name in ("since", "until"))
            if not since or since >= (until or datetime.now(UTC)):
                raise Invalid(f"The start must be before {'the end' if until else 'now'}.")
            bounds = {"since": since.isoformat(), "until": until and until.isoformat()}
            return rx.redirect(Address.of(self.router).refined({"range": None, **bounds}))

    async def _read(self, address: Address) -> Stretch | None:
        """Fill the filters. Gives nothing if the project has no traces."""
        extent = await call(trace_extent, self._project_id)
        self.connect_code = "" if extent else snippets.send_a_trace(address, self._project_id)
        if not extent:
            return None
        stretch = Stretch.of(address, *extent)
        self.ranges = [
            Choice(label=option.label, href=in_range(address, key), is_current=key == stretch.key)
            for key, option in RANGES.items()
        ]
        since, until = stretch.period.since, None if stretch.key else stretch.period.until
        self.exact_bounds = [at.isoformat() for at in (since, until) if at and not stretch.key]
        zone = ZoneInfo(known_zone(self.zone))
        self.typed_since, self.typed_until = (
            f"{at.astimezone(zone):%Y-%m-%dT%H:%M}" if at else "" for at in (since, until)
        )
        facets = await call(get_facets, self._project_id, stretch.period)
        self.environments = _picker(facets.environments, address.get("environment"))
        self.versions = _picker(facets.versions, address.get("version"))
        return stretch


async def read_stretch(page: FrameState, address: Address) -> Stretch | None:
    return await (await page.get_state(ProductionTabsState))._read(address)


def in_range(address: Address, key: str) -> str:
    return address.refined({"range": key, "since": None, "until": None})


def _moment(typed: Any, zone: ZoneInfo) -> datetime | None:
    if not typed:
        return None
    try:
        local = datetime.fromisoformat(str(typed))
    except ValueError:
        local = None
    if local is None or not 1971 <= local.year < 9000:
        raise Invalid("Give a date and a time from 1971 on, such as 2027-01-31 09:00.")
    return local.replace(tzinfo=zone).astimezone(UTC)


def _picker(facets: Sequence[Facet], current: str) -> Picker:
    values = dict.fromkeys(filter(None, [*(facet.value for facet in facets), current]))
    options = [Option(label=value, value=value) for value in values]
    return Picker(options=[Option(label="All"), *options] if options else [], current=current)
