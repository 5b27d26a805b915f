from api.dependencies import Db
from api.routing import make_router
from opengrade_app.access import keys
from opengrade_app.access.schemas import KeyCreate, KeyView, NewKey
from opengrade_app.access.scopes import Scope, requires

router = make_router("Access")


@router.get("/api-keys")
@requires(Scope.ADMIN)
def list_keys(db: Db) -> list[KeyView]:
    """Keys without their secret, newest first."""
    return keys.list_keys(db)


@router.post("/api-keys", status_code=201)
@requires(Scope.ADMIN)
def create_key(db: Db, new: KeyCreate) -> NewKey:
    """Create a key. Its secret is in this answer and nowhere else. 409 when keys are off."""
    return keys.create_key(db, new)


@router.delete("/api-keys/{key_id}", status_code=204)
@requires(Scope.ADMIN)
def revoke_key(db: Db, key_id: str) -> None:
    """Revoke a key, and with it the browser sessions that it opened."""
    keys.revoke_key(db, key_id)
