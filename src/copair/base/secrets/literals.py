"""Finds the literal values in files that are made to hold secrets, whether or not they look random."""

import re
from collections.abc import Iterator

from copair.base.secrets.layout import MARGIN, unescaped
from copair.base.secrets.randomness import Span, is_random

# A manifest or a workflow is mostly structure, and has its secrets in these sections or under these names.
_HAS_STRUCTURE = r"""(?m)^(?:apiVersion: *["']?(?:[\w.-]+/)?(?:v\d|\{\{)|kind: *\w*Secret|on:| *runs-on:| *- run:)"""
_SECRET_SECTION = (
    r"(?i)(?:string|binary|encrypted)?data|env|value|literals"
    r"|.*(?:pass(?:word|wd|phrase)?|pwd|secrets?|token|credentials?|[_-]key|apikey)"
)
_SECRET_IN_A_COMMAND = r"""(?i)(?:passw\w{1,3}|secret|token|key)(?:=|(?<=-password) )["']?([^\s"'$\\{][^\s"'\\]*)"""
_KUBERNETES_SECRET = r"""kind\0*"?: *\0*["']?Secret\b"""
_LINE = (
    r"""(?P<indent>[ \t\0]*+(?P<comment>(?:#+|//) *+)?(?:- +)*+)"""
    r"""(?:(?P<quote>["']?)(?P<name>(?:[\w./-]|\{\{[^{}]{0,200}\}\})++)\0*(?P=quote)[ \t]*+"""
    r"""(?::(?=[\s\0"']|$)|=(?![=\s]*$))[ \t]*+)?(?P<value>.*)"""
)
_TEMPLATE = r"\$?\{\{.{0,500}?(?:\}\}|$)|\{%.{0,500}?%\}|<%.{0,500}?%>|\$\{[\w.]+\}|\$\(\w+\)|^\$[A-Z_]+$"
_LITERAL_IN_A_TEMPLATE = (
    r"""(?:default[ (]|b64enc |\|\| |\$\w{1,40} :?= )["']([^"']+)["']|["']([^"'\s%]+)["'] *\| *(?:b64enc|s?quote)"""
)
_FLOW_ITEM = r"""(?P<name>(?:"[^"]*+"|[\w-]++) *[:=](?=[\s"\[{\d]))|"(?:\\.|[^"\\])*+"|'[^']*+'|[^\s,\[\]{}]++"""
_OPENS_TEXT = r"""(?:[!&]\S+ +)?(?:[|>][-+\d]{0,2}(?: +#.*)?)"""
_OPENS_QUOTED_TEXT = r"""("{3}|'{3})(?!.*\1)|<<-?(\w+)$"""
_HARMLESS = r"(?i)true|false|null|~|yes|no|read|write|none|inherit|\d{1,3}|\W{0,3}|[\s\[\]{}(),-]*|\[masked\]"


def in_file(text: str) -> Iterator[Span]:
    """Yield the span of each literal value in a YAML, JSON, TOML or Terraform file with a secret's name."""
    if not re.search(_HAS_STRUCTURE, text):
        yield from in_data(text)
        return
    yield from _in_sections(text, _SECRET_SECTION)
    yield from (match.span(1) for match in re.finditer(_SECRET_IN_A_COMMAND, text))
    yield from _in_templates(text, 0)
    # After an @ stands the commit to which an action is pinned.
    yield from (word.span() for word in re.finditer(r"(?<![\w+@:=-])[\w+=-]{20,}", text) if is_random(word[0]))


def in_data(text: str) -> Iterator[Span]:
    """Yield the span of every literal value. Names, templates and comments in prose are left."""
    return _in_sections(text, sections=None)


def in_kubernetes_secrets(text: str) -> Iterator[Span]:
    """Yield the span of each value in the data of a Kubernetes Secret, whatever text is around it."""
    if "Secret" not in text or "kind" not in text:
        return
    if "\n" not in text.rstrip():  # in an event, a string's end is the end of its last line
        text = re.sub(r'(\\.)|"', lambda match: match[1] or "\n", text)
    view = unescaped(text)
    start = 0
    for document in re.split(r"(?<=\n)(?=[-+ ]?(?:\d+\| )?---\s)", view):
        if re.search(_KUBERNETES_SECRET, document):
            for first, last in _in_sections(document, "data|stringData", margin=MARGIN):
                # Only what cannot be JSON's own syntax is taken, since the text may be an event.
                value = re.compile(r"""[\0\t"']*+([^"\\\0]{4,}+)""").match(document, first, last)
                if value and not re.fullmatch(r"[\W\d]*|[:,\]}].*", value[1]):
                    yield start + value.start(1), start + value.end(1)
        start += len(document)


def _in_sections(text: str, sections: str | None, margin: str = "") -> Iterator[Span]:
    """Yield the literals at and below the names that match `sections`, or all of them if that is None."""
    section_column: int | None = None
    text_column: int | None = None
    closing_quote = ""
    for line in re.finditer(f"(?m)^{margin}{_LINE}", text):
        name, value = line["name"], line["value"].rstrip()
        column = line.end("indent") - line.start()
        is_blank = not name and not value.strip("\0")
        if closing_quote or (text_column is not None and (column > text_column or is_blank)):
            end = line.start() + len(line[0].rstrip().removesuffix(closing_quote))
            yield from _in_scalar(text, line.start("indent"), end)
            if closing_quote in line[0]:
                closing_quote = ""
            continue
        text_column = None
        is_aside = is_blank or line["comment"] or (not name and value.startswith(("{{", "{%")))
        if section_column is not None and column <= section_column and not is_aside:
            section_column = None
        if sections and section_column is None:
            if not name or not re.fullmatch(sections, name) or (margin and value.strip("\0{")):
                continue
            section_column = column
        if name and re.fullmatch(_OPENS_TEXT, value.rstrip("\0")):
            text_column = column
        elif opening := re.match(_OPENS_QUOTED_TEXT, value):
            closing_quote = opening[1] or opening[2]
            yield from _in_scalar(text, line.start("value") + opening.end(), line.end())
        elif name or not (line["comment"] or re.fullmatch(r"\[+[A-Za-z][\w.-]*\]+", value)):
            yield from _in_value(text, line.start("value"), line.end())


def _in_value(text: str, start: int, end: int) -> Iterator[Span]:
    if not re.match(r"\[(?!masked)|\{(?![{%])", text[start:end]):
        yield from _in_scalar(text, start, end)
        return
    for item in re.compile(_FLOW_ITEM).finditer(text, start, end):
        if not item["name"]:
            yield from _in_scalar(text, *item.span())


def _in_scalar(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield a value without its quotes, or the parts of it that lie between its templates."""
    value = text[start:end]
    yield from _in_templates(value, start)
    for index, piece in enumerate(re.split(f"({_TEMPLATE})", value)):
        literal = piece.strip(" \t\r\0,").strip("\"'\0")
        if index % 2 == 0 and not re.fullmatch(_HARMLESS, literal):
            first = start + piece.index(literal)
            yield first, first + len(literal)
        start += len(piece)


def _in_templates(text: str, offset: int) -> Iterator[Span]:
    for template in re.finditer(_TEMPLATE, text):
        for literal in re.compile(_LITERAL_IN_A_TEMPLATE).finditer(text, *template.span()):
            first, last = literal.span(literal.lastindex or 0)
            if "\n" not in literal[0]:
                yield offset + first, offset + last
