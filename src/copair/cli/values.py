"""Reads an option's value as text to store, or as a list of names."""

import os
from collections.abc import Iterable

import click

from copair.base.text import decode

MAX_FIELD_CHARACTERS = 100_000


class _Text(click.ParamType):  # type: ignore[type-arg]
    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if len(value) > MAX_FIELD_CHARACTERS:
            self.fail(f"It is over {MAX_FIELD_CHARACTERS:,} characters, which is the limit.", param, ctx)
        if value.isascii():
            return value
        return decode(os.fsencode(value))


TEXT = _Text()


def names(values: Iterable[str]) -> list[str]:
    """Split the values of an option that may be repeated, or hold several with commas."""
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
