"""Typed JSON files that are written whole or not at all."""

import errno
import fcntl
import hashlib
import os
import stat
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from copair.base.errors import Failure, NewerFormat

T = TypeVar("T")


class _FormatVersion(msgspec.Struct):
    format: int = 1


def write_bytes(path: Path, data: bytes | Iterable[bytes], durable: bool = True) -> None:
    """Replace a file atomically, keep its mode, and wait until it is on the disk if it is to be `durable`.

    A link is replaced, since a model may have made it. To write where a user's link leads, resolve the path first.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}")
    try:
        with _create_like(partial, path) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
        if durable:
            sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, value: object, durable: bool = True) -> None:
    write_bytes(path, _encode(value), durable)


def sync(path: Path) -> None:
    """Wait until a file's contents, or the names in a folder, are on the disk."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except PermissionError:  # a folder can be writable without being readable
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems cannot do it for a folder
            raise
    finally:
        os.close(descriptor)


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
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Failure("storage", f"{path} is damaged: {error}") from error


def read_optional(path: Path, kind: type[T]) -> T | None:
    try:
        return read(path, kind)
    except FileNotFoundError:
        return None


def read_if_intact(path: Path, kind: type[T]) -> T | None:
    """Read a record that can be made again, and return None if it is missing or damaged."""
    try:
        return read_optional(path, kind)
    except NewerFormat:
        raise
    except Failure:
        return None


def append(path: Path, value: object, durable: bool = True) -> None:
    """Add one line, whole or not at all. Half of one, left by a full disk, would damage the file for good."""
    line = _encode(value) + b"\n"
    with path.open("a+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        size = file.seek(0, os.SEEK_END)
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":  # a power cut has left half a line
            size = file.truncate(path.read_bytes().rfind(b"\n") + 1)
        if file.write(line) < len(line):
            file.truncate(size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        if durable:
            os.fsync(file.fileno())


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


def _create_like(path: Path, model: Path) -> BinaryIO:
    """Create a file with the mode and, where that is allowed, the owner of `model`, if that is a regular file."""
    path.unlink(missing_ok=True)
    if model.is_symlink() or not model.is_file():
        return path.open("xb")
    # Nobody else may open it before it has its mode.
    file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
    with suppress(OSError):  # some file systems have neither modes nor owners
        info = model.stat()
        os.fchmod(file.fileno(), stat.S_IMODE(info.st_mode))
        os.fchown(file.fileno(), info.st_uid, info.st_gid)
    return file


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
