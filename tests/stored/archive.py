"""A user's repository and state folder in one file, with their paths made portable."""

import hashlib
import io
import json
import sys
import tarfile
from pathlib import Path

FOLDER = Path(__file__).parent


def _places(world):
    key = hashlib.sha256(bytes(world.repo / ".git")).hexdigest()[:16]
    folders = {"@ROOT@": world.root, "@POOL@": world.pool, "@VENV@": sys.prefix, "@SOURCE@": FOLDER.parents[1]}
    return {name: str(folder) for name, folder in folders.items()} | {"@KEY@": key}


def _replaced(text, pairs):
    for old, new in pairs:
        text = text.replace(old, new)
    return text


def _file_replaced(data, pairs):
    return data if b"\0" in data else _replaced(data.decode("latin-1"), pairs).encode("latin-1")


def pack(world, version, answers):
    """`answers` is what each command printed then."""
    pairs = [(real, name) for name, real in _places(world).items()]
    world.write("~/state/answers.json", json.dumps(answers))
    with tarfile.open(FOLDER / f"{version}.tar.xz", "x:xz") as archive:
        for path in sorted([*world.repo.rglob("*"), *world.path("~/state").rglob("*")]):
            data = _file_replaced(path.read_bytes(), pairs) if path.is_file() else b""
            entry = tarfile.TarInfo(_replaced(str(path.relative_to(world.home)), pairs))
            entry.type, entry.size = tarfile.REGTYPE if path.is_file() else tarfile.DIRTYPE, len(data)
            archive.addfile(entry, io.BytesIO(data))


def unpack(world, file):
    """What each command printed when it was packed."""
    pairs = _places(world).items()
    with tarfile.open(file) as archive:
        for entry in archive:
            name = f"~/{_replaced(entry.name, pairs)}"
            if entry.isdir():
                world.path(name).mkdir(parents=True, exist_ok=True)
            else:
                world.write(name, _file_replaced(archive.extractfile(entry).read(), pairs))
    return json.loads(world.path("~/state/answers.json").read_text())
