from opengrade_app.server.reflex_config import config

__all__ = ["config"]
