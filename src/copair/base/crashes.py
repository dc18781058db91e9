"""Whatever goes wrong reaches the user as one message. A traceback goes to a log file."""

import traceback
from pathlib import Path

from copair.base.errors import Failure
from copair.base.project import private_folder
from copair.base.secrets import mask


def as_failure(error: Exception, log: Path) -> Failure:
    if isinstance(error, Failure):
        return error
    try:
        private_folder(log.parent)
        with log.open("a", encoding="utf-8", errors="replace") as file:
            file.write(mask("".join(traceback.format_exception(error))))
        details = f" The details are in {log}."
    except OSError:
        details = ""
    if isinstance(error, OSError):
        return Failure(
            "storage", f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.{details}"
        )
    return Failure("internal", mask(f"copair has a bug: {error!r}.{details}"))
