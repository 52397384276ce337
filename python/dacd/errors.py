"""The exceptions that dacd raises."""


class Error(Exception):
    """The base of them all."""


class InvalidError(Error, ValueError):
    """A spec, a report or an argument cannot be used."""


class NotFoundError(Error, LookupError):
    """There is no such study or run."""


class ConflictError(Error):
    """The study exists with another spec, or the run has ended."""


class NotReadyError(Error):
    """The study has no complete run yet."""


class UnreachableError(Error, ConnectionError):
    """No daemon answers."""


class AccessError(Error, PermissionError):
    """The daemon needs a key, refuses this one, or does not allow it this."""
