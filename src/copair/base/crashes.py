"""Turns any exception into one message for the user. The traceback goes to a log file."""

import traceback
from pathlib import Path

from copair.base.errors import Failure
from copair.base.project import private_folder
from copair.base.secrets import mask


def as_failure(error: Exception, log: Path) -> Failure:
    """Return the failure to report for `error`. An unexpected error also has its traceback appended to `log`."""
    if isinstance(error, Failure):
        return error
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
