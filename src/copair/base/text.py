"""Bytes to text, and text that is safe to show."""

import os
import re
from pathlib import Path

from copair.base.errors import Refused

MAX_SETTINGS_BYTES = 1_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_C0_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # The first that fits, and not the library's best guess, which garbles some valid UTF-8.
    fitting = from_bytes(data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    return str(min(fitting, key=lambda match: ENCODINGS.index(match.encoding)))


def read_text(path: Path, most_bytes: int = MAX_SETTINGS_BYTES) -> str:
    """A file that a person wrote. A pipe is refused, since to open one can take for ever."""
    if not (path.is_file() or path.samefile(os.devnull)):
        raise Refused(f"{path} is not a regular file.")
    with path.open("rb") as file:
        return as_text(file.read(most_bytes + 1), str(path), most_bytes)


def as_text(data: bytes, name: str, most_bytes: int = MAX_SETTINGS_BYTES) -> str:
    if len(data) > most_bytes:
        raise Refused(f"{name} is over {most_bytes:,} bytes, which is the limit.")
    if is_binary(text := decode(data)):
        raise Refused(f"{name} is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8.")
    return re.sub("\r\n?", "\n", text)


def is_binary(text: str) -> bool:
    """Stricter than git, for which one NUL in a comment would hide a source file from its review."""
    head = text[:8000]
    return "\0" in head and len(_C0_CONTROL.findall(head)) > len(head) / 20


def split_lines(text: str) -> list[str]:
    """Lines as git and editors count them: a form feed does not end one."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def printable(text: str) -> str:
    """Spell out whatever could move a terminal's cursor, or reorder what it shows."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def storable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which JSON cannot. They are spelt out."""
    return text.encode(errors="backslashreplace").decode()


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def as_markdown(text: str) -> str:
    """On one line, and unable to become a link, an image, HTML, a heading or a mention."""
    plain = re.sub(r"[\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)|^[#+=-]", r"\\\g<0>", one_line(text))
    return re.sub(r"(?<!\w)@(?=\w)", "@&#8203;", plain)


def links_in(text: str) -> list[str]:
    found = re.findall(r"""https?://(?:[^\s<>()\[\]"'`]|\([^\s<>()]*\))+""", text)
    return list(dict.fromkeys(link.rstrip(".,;:!?*") for link in found))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str], most: int = 5) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
