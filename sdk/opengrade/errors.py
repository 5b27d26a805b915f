"""What the client raises. Each message says what to change."""


class OpenGradeError(Exception):
    """A command prints the message and exits with `exit_code`."""

    exit_code = 3


class BadConfiguration(OpenGradeError):
    """The same call will fail again until a file, flag, variable or argument is changed."""

    exit_code = 2


class NotFound(BadConfiguration):
    pass


class NotAllowed(BadConfiguration):
    """The API key is missing, wrong or of too narrow a scope."""


class Conflict(BadConfiguration):
    pass


class CouldNotRun(OpenGradeError):
    """The server is out of reach or failing, or a report cannot be written."""
