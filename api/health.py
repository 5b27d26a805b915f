from api.dependencies import Db
from api.routing import make_router
from opengrade_app import __version__
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import ping

router = make_router("Health", prefix="")


@router.get("/health")
@requires(Scope.PUBLIC)
async def health() -> dict[str, str]:
    """The web process is up."""
    return {"status": "ok", "version": __version__}


@router.get("/ready")
@requires(Scope.PUBLIC)
def ready(db: Db) -> dict[str, str]:
    """The database answers too; 503 while it does not."""
    ping(db)
    return {"status": "ready"}
