import uuid
from datetime import datetime

from opengrade_app.schemas import Input, Listing, Name, View


class ProjectCreate(Input):
    name: Name
    slug: Name | None = None


class ProjectListing(Listing):
    slug: str | None = None


class ProjectView(View):
    id: uuid.UUID
    name: str
    slug: str
    created_at: datetime
