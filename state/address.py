"""The URL that a tab is on. It holds the view: filters, tab, selection and page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlencode

from reflex.istate.data import RouterData

from opengrade_app.jsontext import storable


@dataclass(frozen=True, kw_only=True)
class Address:
    origin: str
    path: str
    segments: Mapping[str, str]
    """What stands in the route's brackets: `slug` for `/projects/[slug]`."""
    query: Mapping[str, str]

    @classmethod
    def of(cls, router: RouterData) -> "Address":
        url = router.url
        pairs = zip(router.route_id.split("/"), url.path.split("/"), strict=False)
        return cls(
            origin=url.origin,
            path=url.path,
            segments={
                name.strip("[]"): storable(unquote(value))
                for name, value in pairs
                if name.startswith("[")
            },
            query={name: storable(value) for name, value in url.query_parameters.items()},
        )

    def get(self, name: str) -> str:
        return self.query.get(name, "")

    def choice(self, name: str, *allowed: str) -> str:
        """The parameter's value if it is allowed, else the first that is."""
        return self.get(name) if self.get(name) in allowed else allowed[0]

    @property
    def page_number(self) -> int:
        digits = self.get("page")
        return max(int(digits), 1) if digits.isdecimal() and len(digits) < 8 else 1

    def only(self, *names: str) -> "Address":
        return replace(self, query={name: self.get(name) for name in names})

    def changed(self, changes: Mapping[str, object]) -> str:
        """A link to this view with some parameters changed. An empty value removes one."""
        return with_query(self.path, {**self.query, **changes})

    def refined(self, changes: Mapping[str, object]) -> str:
        """The same for a change of filter, which starts again at the first page."""
        return self.changed({"page": None, "cursor": None, **changes})


def with_query(path: str, query: Mapping[str, object]) -> str:
    encoded = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{encoded}" if encoded else path
