"""Where each page is."""

from urllib.parse import quote


def project(slug: str) -> str:
    return f"/projects/{quote(slug)}"
