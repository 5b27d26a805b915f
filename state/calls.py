from opengrade_app.db.engine import call

__all__ = ["call"]
