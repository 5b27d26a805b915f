"""Errors that a user can act on. Each message says what to change."""


class OpenGradeError(Exception):
    """The API answers with `status` and the message; a page shows the message in place."""

    status = 500


class Invalid(OpenGradeError):
    """Well-formed input that breaks a rule."""

    status = 400


class PastLimit(Invalid):
    """Input that would be fine if it were shorter, or there were less of it."""

    status = 422


class Unauthenticated(OpenGradeError):
    status = 401


class Forbidden(OpenGradeError):
    status = 403


class NotFound(OpenGradeError):
    status = 404


class Conflict(OpenGradeError):
    status = 409


class TooLarge(OpenGradeError):
    status = 413


class Unsupported(OpenGradeError):
    status = 415


class Unprocessable(OpenGradeError):
    """Input of the wrong shape."""

    status = 422


class Throttled(OpenGradeError):
    status = 429


class Busy(OpenGradeError):
    """Nothing was stored, and the same request may work in a moment."""

    status = 503


class CannotStart(Exception):
    """A command cannot run. The message is the one line that the operator sees."""
