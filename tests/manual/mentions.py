"""Finds the `copair` commands in the manual."""

import re
import shlex
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import click
from markdown_it import MarkdownIt

from tests.cli.helpers import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/commands.md"})]
_KNOWN = "|".join(path.split()[1] for path in COMMANDS if " " in path)
# At the start of a line any word counts, so that a mistyped command is found. Further on, copair may be a folder.
_START = re.compile(rf"^[\s$-]*(?=copair [a-z-])|(?<![\w.-])(?=copair (?:{_KNOWN}|--confined|--version)\b)")


class Mention(NamedTuple):
    words: tuple[str, ...]
    page: str
    is_only_a_name: bool

    def __str__(self):
        return " ".join(self.words)


def in_manual():
    """Return each distinct command once. One that is a whole command anywhere counts as that."""
    found = [mention for page in PAGES for mention in in_page(page.read_text(encoding="utf-8"), page.name)]
    distinct = {}
    for mention in sorted(found, key=lambda mention: mention.is_only_a_name):
        distinct.setdefault(mention.words, mention)
    return list(distinct.values())


def in_page(markdown, page):
    for block in MarkdownIt("commonmark").enable("table").parse(markdown):
        if block.type in ("fence", "code_block"):
            for words in _commands_in(block.content):
                yield Mention(words, page, is_only_a_name=False)
        for span in block.children or ():
            if span.type == "code_inline":
                for words in _commands_in(span.content):
                    yield Mention(words, page, is_only_a_name=_needs_more_words(words))


def _commands_in(code):
    for line in code.replace("\\\n", " ").splitlines():
        for start in _START.finditer(line):
            yield _words_of(line[start.end() :])


def _words_of(text):
    """Split a command up to its first shell operator, with each optional part and the first of any alternatives."""
    text = re.sub(r"(?<=\w)(\|[\w-]+)+", "", text.partition("`")[0])
    text = re.sub(
        r"\d{8}-\d{6}-\w+|\"\$\(copair [^)]*\)\"", "JOB", text
    )  # an example's id, or a command that prints one
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = takewhile(lambda word: not re.fullmatch(r"[();<>|&]+", word), lexer)
    return tuple(word.strip("[]") for word in words)


def _needs_more_words(words):
    """Tell whether prose that has these words alone is naming a command, as in "then `copair approve` applies it"."""
    command = COMMANDS.get(" ".join(word for word in words if word != "--confined"))
    if isinstance(command, click.Group):
        return not command.invoke_without_command
    return command is not None and any(isinstance(parameter, click.Argument) for parameter in command.params)
