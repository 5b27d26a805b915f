"""Logging in and out: as JSON, and as plain forms, since a stranger gets no websocket."""

import html
import re
from pathlib import Path
from string import Template
from typing import Annotated

from fastapi import Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from api.errors import error_headers
from api.guard.requests import caller_of, client_address
from api.routing import make_router
from opengrade_app.access import sessions
from opengrade_app.access.identify import SESSION_COOKIE, identify_key
from opengrade_app.access.principal import STRANGER, auth_required
from opengrade_app.access.schemas import AuthStatus, Login
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import OpenGradeError

router = make_router("Access", prefix="")

_LOGIN_PAGE = Template(Path(__file__).with_name("login.html").read_text())
# Browsers read "//host" and "/\host" as another site, and drop tabs and newlines first.
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x20]*")


@router.get("/api/v1/auth/status")
@requires(Scope.PUBLIC)
async def auth_status(request: Request) -> AuthStatus:
    """Whether this server asks for keys, and what the caller's key may do."""
    caller = await caller_of(request)
    return AuthStatus(
        auth_required=auth_required(),
        authenticated=caller is not STRANGER,
        scope=None if caller is STRANGER else caller.scope,
        key_name=caller.key_name,
    )


@router.post("/api/v1/auth/session", status_code=204)
@requires(Scope.PUBLIC)
async def log_in(request: Request, response: Response, login: Login) -> None:
    """Exchange a key for a session cookie. 401 for a wrong key, 403 for an ingest key."""
    if not auth_required():
        return
    caller = await identify_key(login.api_key.get_secret_value(), address=client_address(request))
    response.set_cookie(
        SESSION_COOKIE,
        await call(sessions.open_session, caller),
        max_age=int(sessions.LIFETIME.total_seconds()),
        httponly=True,
        samesite="lax",
        # Behind a proxy that ends TLS, only the browser's Origin tells.
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
    )


@router.delete("/api/v1/auth/session", status_code=204)
@requires(Scope.PUBLIC)
async def log_out(request: Request, response: Response) -> None:
    """End this session and clear its cookie."""
    if token := request.cookies.get(SESSION_COOKIE):
        await call(sessions.close_session, token)
    response.delete_cookie(SESSION_COOKIE, httponly=True)


@router.get("/login", include_in_schema=False)
@requires(Scope.PUBLIC)
async def login_page(wanted: Annotated[str, Query(alias="next")] = "/") -> Response:
    return _login_form(wanted) if auth_required() else _go_to(wanted)


@router.post("/login", include_in_schema=False)
@requires(Scope.PUBLIC)
async def submit_login(
    request: Request, api_key: Annotated[str, Form()] = "", wanted: Annotated[str, Form()] = "/"
) -> Response:
    onward = _go_to(wanted)
    try:
        await log_in(request, onward, Login.model_validate({"api_key": api_key}))
    except OpenGradeError as error:
        return _login_form(wanted, error)
    return onward


def _go_to(wanted: str) -> RedirectResponse:
    return RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)


def _login_form(wanted: str, error: OpenGradeError | None = None) -> HTMLResponse:
    page = _LOGIN_PAGE.substitute(wanted=html.escape(wanted), error=html.escape(str(error or "")))
    return HTMLResponse(page, error.status, error_headers(error)) if error else HTMLResponse(page)
