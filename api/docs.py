"""The API reference, served from our own files."""

from typing import Literal

from fastapi import Response
from fastapi.responses import FileResponse, HTMLResponse

from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.errors import NotFound
from opengrade_app.server.frontend import BUNDLE

router = make_router("Docs", prefix="/docs")
router.include_in_schema = False

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>API · OpenGrade</title>
<link rel="icon" href="/favicon.svg">
<link rel="stylesheet" href="/docs/swagger-ui.css">
<main id="reference"></main>
<script src="/docs/swagger-ui-bundle.js"></script>
<script src="/docs/start.js"></script>
</html>"""
# A file of its own, because the content security policy allows no inline script.
_START = """SwaggerUIBundle({
  url: "/openapi.json", dom_id: "#reference", deepLinking: true, validatorUrl: null,
  defaultModelsExpandDepth: -1,
});"""


@router.get("")
@requires(Scope.PUBLIC)
async def reference() -> HTMLResponse:
    return HTMLResponse(_PAGE)


@router.get("/{name}")
@requires(Scope.PUBLIC)
def reference_file(name: Literal["start.js", "swagger-ui.css", "swagger-ui-bundle.js"]) -> Response:
    if name == "start.js":
        return Response(_START, media_type="text/javascript")
    file = BUNDLE / "api-docs" / name
    if not file.exists():
        raise NotFound("The frontend is not compiled. Start the server once without --no-ui.")
    return FileResponse(file)
