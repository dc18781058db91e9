"""Typed JSON files that are written whole or not at all."""

import errno
import fcntl
import hashlib
import os
import threading
from pathlib import Path
from typing import TypeVar

import msgspec

from copair.base.errors import Failure, NewerFormat

T = TypeVar("T")


class _FormatVersion(msgspec.Struct):
    format: int = 1


def write_bytes(path: Path, data: bytes) -> None:
    """Replace a file atomically, so that no reader sees half of it."""
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, value: object) -> None:
    write_bytes(path, _encode(value))


def read(path: Path, kind: type[T]) -> T:
    """Read a record, and fail if it is damaged or was written by a newer release.

    If its type has a `format` field, the default of that field is the newest version that this release knows.
    """
    data = path.read_bytes()
    newest = _newest_format(kind)
    try:
        if newest and msgspec.json.decode(data, type=_FormatVersion).format > newest:
            raise NewerFormat(str(path))
        return msgspec.json.decode(data, type=kind, dec_hook=_as_path)
    except msgspec.DecodeError as error:
        raise Failure("storage", f"{path} is damaged: {error}") from error


def read_optional(path: Path, kind: type[T]) -> T | None:
    try:
        return read(path, kind)
    except FileNotFoundError:
        return None


def append(path: Path, value: object) -> None:
    """Add one line, whole or not at all. Half of one, left by a full disk, would damage the file for good."""
    line = _encode(value) + b"\n"
    with path.open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        size = file.seek(0, os.SEEK_END)
        if file.write(line) < len(line):
            file.truncate(size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))


def read_lines(path: Path, kind: type[T], start: int = 0) -> tuple[list[T], int]:
    """Return the records on the complete lines from byte `start` on, and the offset at which to read next."""
    try:
        with path.open("rb") as file:
            file.seek(start)
            complete_lines = file.read().rpartition(b"\n")[0]
    except FileNotFoundError:
        return [], start
    if not complete_lines:
        return [], start
    try:
        values = msgspec.json.Decoder(kind).decode_lines(complete_lines)
    except msgspec.DecodeError as error:
        raise Failure("storage", f"{path} is damaged: {error}") from error
    return values, start + len(complete_lines) + len(b"\n")


def digest(value: object) -> str:
    return hashlib.sha256(_encode(value)).hexdigest()


def _newest_format(kind: type) -> int | None:
    """Return the default of the type's `format` field, if it has one."""
    names = getattr(kind, "__struct_fields__", ())
    defaults = getattr(kind, "__struct_defaults__", ())  # for the last fields only
    return dict(zip(reversed(names), reversed(defaults), strict=False)).get("format")


def _encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=os.fspath)


def _as_path(kind: type, text: str) -> Path:
    """Decode a path, which is the one type in a record that JSON lacks."""
    return Path(text)
