from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.masking import service as masking
from opengrade_app.masking.schemas import MaskedText, MaskingChoice, MaskingTrial, MaskingView
from opengrade_app.price_overrides import service as prices
from opengrade_app.price_overrides.schemas import Price, Prices, PriceView

router = make_router("Prices and masking")


@router.get("/projects/{project_id}/prices")
@requires(Scope.ADMIN)
def list_prices(db: Db, project: CurrentProject) -> Prices:
    """The project's own prices, and the models that it has lately called with no price."""
    return prices.list_prices(db, project.id)


@router.put("/projects/{project_id}/prices")
@requires(Scope.ADMIN)
def set_price(db: Db, project: CurrentProject, price: Price) -> PriceView:
    """Set one model's price, for the spans that arrive from now on."""
    return prices.set_price(db, project.id, price)


@router.delete("/projects/{project_id}/prices/{price_id}", status_code=204)
@requires(Scope.ADMIN)
def remove_price(db: Db, project: CurrentProject, price_id: str) -> None:
    """Go back to the published price, if there is one."""
    prices.remove_price(db, project.id, price_id)


@router.get("/projects/{project_id}/masking")
@requires(Scope.ADMIN)
def get_masking(db: Db, project: CurrentProject) -> MaskingView:
    """What the project masks before storing."""
    return masking.get_masking(db, project.id)


@router.put("/projects/{project_id}/masking")
@requires(Scope.ADMIN)
def set_masking(db: Db, project: CurrentProject, choice: MaskingChoice) -> MaskingView:
    """Replace what the project masks, for everything that arrives from now on."""
    return masking.set_masking(db, project.id, choice)


@router.post("/masking/preview")
@requires(Scope.ADMIN)
def try_masking(trial: MaskingTrial) -> MaskedText:
    """What a text would be stored as. Nothing is saved."""
    return masking.try_masking(trial)
