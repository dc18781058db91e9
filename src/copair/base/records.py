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


class _Stamp(msgspec.Struct):
    format: int = 1


def write_bytes(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, value: object) -> None:
    write_bytes(path, _encode(value))


def read(path: Path, kind: type[T]) -> T:
    """Read a record. If its type has a field `format`, the default of that is the newest version that is known."""
    data = path.read_bytes()
    try:
        if (newest := _newest_format(kind)) and msgspec.json.decode(data, type=_Stamp).format > newest:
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
    """The complete lines from byte `start` on, and where the next one will begin."""
    try:
        with path.open("rb") as file:
            file.seek(start)
            complete = file.read().rpartition(b"\n")[0]
    except FileNotFoundError:
        return [], start
    try:
        return msgspec.json.Decoder(kind).decode_lines(complete), start + len(complete) + bool(complete)
    except msgspec.DecodeError as error:
        raise Failure("storage", f"{path} is damaged: {error}") from error


def digest(value: object) -> str:
    return hashlib.sha256(_encode(value)).hexdigest()


def _newest_format(kind: type) -> int | None:
    names, defaults = getattr(kind, "__struct_fields__", ()), getattr(kind, "__struct_defaults__", ())
    return dict(zip(reversed(names), reversed(defaults), strict=False)).get("format")


def _encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=os.fspath)


def _as_path(kind: type, text: str) -> Path:
    """Paths are the one type in a record that JSON lacks."""
    return Path(text)
