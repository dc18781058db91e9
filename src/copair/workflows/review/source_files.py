"""Tells source code from documents and data, by its name."""

import posixpath

_SUFFIXES = frozenset(
    """bash c cc cjs clj cpp cs cts cxx dart erl ex exs fs go groovy h hh hpp hs java jl js jsx kt kts lua m mjs ml mm
    mts php pl pm ps1 py pyx r rb rs scala sh sol sql svelte swift ts tsx vue zig zsh""".split()  # noqa: SIM905
)


def is_source_file(path: str) -> bool:
    _, suffix = posixpath.splitext(path)
    return suffix[1:].lower() in _SUFFIXES
