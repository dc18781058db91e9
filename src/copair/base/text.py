"""Decodes bytes, makes text safe to show, and words counts, lists and durations."""

import codecs
import os
import re
from pathlib import Path
from typing import NamedTuple

from copair.base.errors import Refused

MAX_SETTINGS_BYTES = 1_000_000
SAMPLE_BYTES = 8000
"""How much of a file's start is enough to tell whether it is binary."""
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_WESTERN = "cp1252"
_LEGACY_ENCODINGS = [
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
]
_INVALID_BYTE = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_C0_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")


class Decoded(NamedTuple):
    text: str
    encoding: str

    @property
    def is_guess(self) -> bool:
        """Whether letters outside ASCII may be wrong."""
        return self.encoding not in ("utf_8", *_WIDE_ENCODINGS)


def decode(data: bytes) -> str:
    return decode_with_encoding(data).text


def decode_with_encoding(data: bytes) -> Decoded:
    """Take each line that is valid UTF-8 as it is, and have charset-normalizer name the encoding of the rest.

    Given a whole source file, the library samples little but ASCII, and one stray byte garbles all of its UTF-8.
    """
    text = data.decode("utf-8-sig", errors="surrogateescape")
    if is_binary(text) or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # At its usual limit, the library takes one source file in a hundred for noise.
        if wide := _likeliest_encoding(data, _WIDE_ENCODINGS, max_noise=1.0):
            return Decoded(data.decode(wide), wide)
        return Decoded(data.decode(errors="replace"), "unknown")
    strays = _INVALID_BYTE.findall(text)
    if not strays:
        return Decoded(text, "utf_8")
    if len(strays) == 1:  # one byte tells the library nothing, and the rest of its line is valid
        letter = strays[0].encode(errors="surrogateescape").decode(_WESTERN, errors="replace")
        return Decoded(text.replace(strays[0], letter), _WESTERN)
    lines = text.split("\n")
    invalid = {line: line.encode(errors="surrogateescape") for line in lines if _INVALID_BYTE.search(line)}
    encoding = _likeliest_encoding(b"\n".join(invalid.values()), _LEGACY_ENCODINGS) or _WESTERN
    repaired = {line: raw.decode(encoding, errors="replace") for line, raw in invalid.items()}
    return Decoded("\n".join(repaired.get(line, line) for line in lines), encoding)


def _likeliest_encoding(data: bytes, encodings: list[str], max_noise: float = 0.2) -> str | None:
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=encodings, threshold=max_noise, preemptive_behaviour=False)
    # A few accents fit many encodings, and the library breaks such a tie by the alphabet.
    if any(_WESTERN in match.could_be_from_charset for match in matches):
        return _WESTERN
    best = matches.best()
    return best.encoding if best else None


def read_text(path: Path, most_bytes: int = MAX_SETTINGS_BYTES) -> str:
    """Read a text file that a person wrote. A pipe is refused, since opening one can block for ever."""
    if not (path.is_file() or path.samefile(os.devnull)):
        raise Refused(f"{path} is not a regular file.")
    with path.open("rb") as file:
        return as_text(file.read(most_bytes + 1), str(path), most_bytes)


def as_text(data: bytes, name: str, most_bytes: int = MAX_SETTINGS_BYTES) -> str:
    """Decode the content of the file `name`, with Unix line endings. Refuse it if it is binary or too large."""
    if len(data) > most_bytes:
        raise Refused(f"{name} is over {most_bytes:,} bytes, which is the limit.")
    text = decode(data)
    if is_binary(text):
        raise Refused(f"{name} is not text. Save it as UTF-8.")
    return re.sub("\r\n?", "\n", text)


def is_binary(text: str) -> bool:
    """Tell whether text is really binary data.

    One NUL is not enough, as it is for git 2.39: put in a comment, it would hide a source file from its review.
    """
    head = text[:SAMPLE_BYTES]
    return "\0" in head and len(_C0_CONTROL.findall(head)) > len(head) / 20


def split_lines(text: str) -> list[str]:
    """Split text into lines as git and editors count them: a form feed does not end one."""
    if not text:
        return []
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def printable(text: str) -> str:
    """Escape whatever could move a terminal's cursor, or reorder what it shows."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def storable(text: str) -> str:
    """Escape the bytes that are not UTF-8, which a file's name can hold and JSON cannot."""
    return text.encode(errors="backslashreplace").decode()


def one_line(text: str, width: int | None = None) -> str:
    """Return text as one printable line, cut to `width` with an ellipsis."""
    line = printable(" ".join(text.split()))
    if width is None or len(line) <= width:
        return line
    return line[: width - 1] + "…"


def as_markdown(text: str) -> str:
    """Escape text as one line of Markdown that cannot become a link, an image, HTML, a heading or a mention."""
    plain = re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]", r"\\\g<0>", one_line(text))
    return re.sub(r"(?<!\w)@(?=\w)", "@&#8203;", plain)


def links_in(text: str) -> list[str]:
    """Return the distinct web addresses in text, in order."""
    found = re.findall(r"""https?://(?:[^\s<>()\[\]"'`]|\([^\s<>()]*\))+""", text)
    return list(dict.fromkeys(link.rstrip(".,;:!?*") for link in found))


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 file" or "1,200 files"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def listed(names: list[str], most: int = 5) -> str:
    """Join the first `most` names with commas, and say how many more there are."""
    shown = ", ".join(names[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most:,} more"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    if minutes:
        return f"{minutes} min {rest} s"
    return f"{rest} s"
