"""What the report of any kind of job says beside its result."""

from copair.base import records
from copair.base.secrets import mask
from copair.base.text import one_line, storable
from copair.jobs.folder import JobFolder


def add(folder: JobFolder, notice: str) -> None:
    """Keep a notice for the job's reports, and for those of the run that started it."""
    readers = [folder]
    if parent := folder.stored().parent:
        readers.append(folder.sibling(parent))
    for reader in readers:
        records.append(reader.notices_file, storable(mask(notice)))


def stored(folder: JobFolder) -> list[str]:
    """Return each notice once, however many turns have added it."""
    return list(dict.fromkeys(records.read_lines(folder.notices_file, str)[0]))


def about_unread_replies(folder: JobFolder) -> list[str]:
    return [f'Your reply has not reached the writer: "{one_line(text)}"' for text in folder.unread_replies()]


def for_report(folder: JobFolder) -> list[str]:
    return [*stored(folder), *about_unread_replies(folder)]
