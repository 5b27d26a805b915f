from api.routing import make_router
from opengrade_app import __version__
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call, ping

router = make_router("Health", prefix="")


@router.get("/health")
@requires(Scope.PUBLIC)
async def health() -> dict[str, str]:
    """The web process is up."""
    return {"status": "ok", "version": __version__}


@router.get("/ready")
@requires(Scope.PUBLIC)
async def ready() -> dict[str, str]:
    """The database answers too; 503 while it does not."""
    # Not `Db`, which would queue behind slow requests.
    await call(ping)
    return {"status": "ready"}
