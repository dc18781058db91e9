"""Files such as a test .env, which checks get from the user's checkout and a writer never sees."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from copair.errors import Refused
from copair.text import decode

SHORTEST_MASKED_VALUE = 5
_PASSWORD_IN_ADDRESS = r"(?i)(?:://[^/:@]*:|password=)([^@&;\s]+)"


def existing(root: Path, names: list[str]) -> list[str]:
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts or (root / name).is_dir():
            raise Refused(f"checks.carry takes files inside the project, by their relative path, not {name!r}.")
    return [str(Path(name)) for name in names if (root / name).is_file()]


def copy(root: Path, folder: Path, names: Sequence[str]) -> None:
    remove(folder, names)
    for name in names:
        if _stays_inside(folder, name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, folder / name)


def remove(folder: Path, names: Sequence[str]) -> None:
    for name in names:
        if _stays_inside(folder, name):
            (folder / name).unlink(missing_ok=True)


def values_in(root: Path, names: Sequence[str]) -> list[str]:
    """What follows `=` or `:` on each line, or else the line. Longest first, so that none is masked only in part."""
    values = set()
    for name in names:
        for line in decode((root / name).read_bytes()).splitlines():
            value = re.sub(r"""^\s*(?:export\s+)?["']?[\w.-]+["']?\s*[=:]""", "", line)
            values |= {
                form.strip(" \t,\"'")
                for form in (value, value.partition(" #")[0], *re.findall(_PASSWORD_IN_ADDRESS, value))
            }
    return sorted((value for value in values if len(value) >= SHORTEST_MASKED_VALUE), key=len, reverse=True)


def _stays_inside(folder: Path, name: str) -> bool:
    """The writer may have put a link where a folder was."""
    return (folder / name).parent.resolve() == (folder / name).parent
