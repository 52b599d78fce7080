"""The errors that the engine raises for a request that it will not carry out."""


class Refused(Exception):
    """A request was turned down, and nothing was changed. The message says why."""


class NotFound(Refused):
    """There is no such run, question or checkpoint."""


class Busy(Refused):
    """Someone else is working on the run or task. The same request may succeed later."""


class StaleAnswer(Refused):
    """The question has been answered, withdrawn or asked again under a new id."""


class LostContact(Refused, ConnectionError):
    """The wait for a run on Temporal broke off, and the run may well go on.

    It is the one `Refused` after which something may have changed, and is one so that programs
    that catch `Refused` for a broken wait keep working.
    """
