"""Reading and changing the model settings. No function here gives the key back."""

from sqlmodel import Session

from opengrade_app.access.sealing import seal
from opengrade_app.db.locks import take_turn
from opengrade_app.errors import Conflict
from opengrade_app.llm import budgets
from opengrade_app.llm.connection import JUDGE, load_connection
from opengrade_app.llm.models import ModelSetting
from opengrade_app.llm.options import Options, Overlay, Price, SettingsView


def get_settings(session: Session) -> SettingsView:
    connection = load_connection(session)
    options = connection.options
    stored = session.get(ModelSetting, JUDGE) or ModelSetting(name=JUDGE)
    in_database = {*stored.options, *(["api_key"] if stored.sealed_key else [])}
    rates = connection.rates(options.model) if options.model else None
    return SettingsView(
        **dict(options),
        sources={field: "db" if field in in_database else "env" for field in Overlay.model_fields},
        api_key_set=connection.key is not None,
        api_key_withheld=connection.key_problem is not None,
        problem=connection.problem(options.model),
        price=rates and Price.model_validate(rates),
        spent_today_usd=budgets.spent(session, budgets.daily(options, is_priced=True)),
        spent_today_tokens=int(budgets.spent(session, budgets.daily(options, is_priced=False))),
    )


def update_settings(session: Session, change: Overlay) -> SettingsView:
    """A key is tied to the address that is in force once this change is made."""
    stored = _locked(session)
    given = change.model_dump(mode="json", exclude_unset=True, exclude={"api_key"})
    if given.get("model", stored.options.get("model")) != stored.options.get("model"):
        # A price is one model's.
        given = {"input_price": None, "output_price": None} | given
    merged = stored.options | given
    stored.options = {field: value for field, value in merged.items() if value is not None}
    if "api_key" in change.model_fields_set:
        stored.sealed_key = stored.key_address = None
        if change.api_key is not None:
            connection = load_connection(session)
            if connection.environment_problem:
                raise Conflict(connection.environment_problem)
            stored.key_address = connection.address
            stored.sealed_key = seal(change.api_key)
    return get_settings(session)


def reset_settings(session: Session) -> SettingsView:
    """Go back to the environment's settings. A stored key stays, tied to its address."""
    return update_settings(session, Overlay.model_validate(dict.fromkeys(Options.model_fields)))


def _locked(session: Session) -> ModelSetting:
    take_turn(session, ModelSetting.__tablename__)
    stored = session.get(ModelSetting, JUDGE, populate_existing=True) or ModelSetting(name=JUDGE)
    session.add(stored)
    session.flush()
    return stored
