"""Turns any exception into one message for the user. The traceback goes to a log file."""

import traceback
from pathlib import Path

from copair.base.errors import Failure
from copair.base.homes import private_folder, state_home
from copair.base.secrets import mask


def errors_log() -> Path:
    """Return the log of the errors that belong to no job."""
    return state_home() / "errors.log"


def as_failure(error: Exception, log: Path | None = None) -> Failure:
    """Return the failure to report for `error`. An unexpected one's traceback goes to `log`, or to `errors_log`."""
    if isinstance(error, Failure):
        return error
    log = log or errors_log()
    try:
        private_folder(log.parent)
        with log.open("a", encoding="utf-8", errors="replace") as file:
            file.write(mask("".join(traceback.format_exception(error))))
        details = f" The details are in {log}."
    except OSError:
        details = ""
    if not isinstance(error, OSError):
        return Failure("internal", mask(f"copair has a bug: {error!r}.{details}"))
    cause = str(error.strerror or error)
    if error.filename:
        cause += f": {error.filename}"
    return Failure("storage", f"{cause}.{details}")
