"""Finds the names that tie one part of a change to another, each with the lines that show how.

It reads the numbered diffs as text, so it works for any language, and is only a lead for the reviewer.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, islice, zip_longest
from typing import NamedTuple

from copair.base.text import count
from copair.workflows.review.change.headings import shown_path
from copair.workflows.review.change.parts import Part

MAX_LINE_CHARACTERS = 240
MAX_EDITS = 3  # removed lines after a definition, and as many added ones
MAX_DEFINITION_ROWS = 12
MAX_USES = 6
MAX_USES_IN_A_FILE = 2
# A name that more files define, such as `setup`, stands for several things.
MAX_DEFINING_FILES = 2

_DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")
# A comment, or several plain words in a row.
_PROSE = re.compile(r'''^\s*(?:# |//|/?\*[* ]|""")|(?: [a-z]+[,.]?){6} ''')
_NAME = re.compile(r"\b[^\W\d]\w{2,}")
# Such a name is no word of a comment, and no keyword.
_COMPOUND = re.compile(r"[^\W_]_[^\W_]|[a-z][A-Z]")
_MODIFIERS = r"export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async|data"
_KEYWORDS = "def|class|func|fn|fun|function|type|struct|interface|enum|trait|message"
_DEFINITION = re.compile(
    rf"""
    \s* (?:(?:{_MODIFIERS})\ )* (?:{_KEYWORDS})\ (?:\([^)]*\)\ )? (\w+) (?=\s*(?:[(<\[{{:;=]|$) | \ \w+\ ?[{{\w])
    | (?:(?:{_MODIFIERS}|const|let|var)\ )* (\w+) \ ?(?::[^=]+)? =[^=]  # a value at the left margin
    | \#define\ (\w+)
    | \w[\w *:<>,&]* [ *:] (\w+) \( [^;]* $  # a function of C and its kin
    | \s+ (?:public|private|protected)\ [\w <>,\[\]?]*? (\w+) \(
    """,
    re.VERBOSE,
)


class _Row(NamedTuple):
    part: int
    path: str
    position: int
    text: str
    is_code: bool

    @property
    def sign(self) -> str:
        return self.text[0]


@dataclass
class _Name:
    """What the parts have of one name."""

    text: str
    definition: list[_Row] = field(default_factory=list)
    """The lines that define it and the first edits after them, if the change touches any."""
    defining_files: set[str] = field(default_factory=set)
    defining_signs: set[str] = field(default_factory=set)
    uses: defaultdict[tuple[int, str], list[_Row]] = field(default_factory=lambda: defaultdict(list))
    """The most telling few in each part and file."""
    is_on_changed_line: bool = False

    @property
    def is_plain_word(self) -> bool:
        return not _COMPOUND.search(self.text)

    @property
    def code(self) -> list[_Row]:
        return [row for row in chain.from_iterable(self.uses.values()) if row.is_code]

    @property
    def is_left_behind(self) -> bool:
        """Whether a part still has it, though its definition is removed or, without one, another part drops it."""
        keeping = {row.part for row in self.code if row.sign != "-"}
        if self.defining_files:
            return bool(keeping) and self.defining_signs == {"-"}
        return bool(keeping and {row.part for row in self.code} - keeping)


def listings(parts: list[Part], *, whole_files: bool) -> list[str]:
    """Return a listing for each name that the change touches and several parts have, the most telling first."""
    parts_with = Counter(word for part in parts for word in set(_NAME.findall(part.text)))
    names = {word: _Name(word) for word, number in parts_with.items() if number > 1}
    for number, part in enumerate(parts, 1):
        for path, piece in zip(part.files, part.pieces, strict=True):
            for defined, block in _blocks(number, path, piece):
                if defined in names:
                    _add_definition(names[defined], block, whole_files=whole_files)
                _add_uses(names, block)
    ties = [name for name in names.values() if _is_a_tie(name, whole_files=whole_files)]
    return [_listing(name) for name in sorted(ties, key=_rank)]


def _blocks(part: int, path: str, piece: str) -> Iterator[tuple[str | None, list[_Row]]]:
    """Yield a file's rows from each definition up to the next one or to a gap, with the name that is defined."""
    is_document = path.endswith(_DOCUMENTS)
    defined = None
    block: list[_Row] = []
    for position, text in enumerate(piece.split("\n")[1:]):
        _, is_numbered, line = text.partition("| ")
        if len(line) > MAX_LINE_CHARACTERS:
            continue
        is_code = not is_document and not _PROSE.search(line)
        definition = _DEFINITION.match(line) if is_code else None
        if definition or not is_numbered:
            yield defined, block
            defined, block = None, []
        if definition:
            defined = next(filter(None, definition.groups()))
        if definition or any(map(str.isalnum, line)):
            block.append(_Row(part, path, position, text, is_code))
    yield defined, block


def _add_definition(name: _Name, block: list[_Row], *, whole_files: bool) -> None:
    first, *rest = block
    name.defining_files.add(first.path)
    name.defining_signs.add(first.sign)
    removed = [row for row in rest if row.is_code and row.sign == "-"]
    added = [row for row in rest if row.is_code and row.sign == "+"]
    if first.sign == "-":  # what is added in its place belongs to something else
        added = []
    if whole_files or removed or added or first.sign != " ":
        name.definition += sorted([first, *removed[:MAX_EDITS], *added[:MAX_EDITS]])
        del name.definition[MAX_DEFINITION_ROWS:]


def _add_uses(names: dict[str, _Name], block: list[_Row]) -> None:
    for row in block:
        for word in names.keys() & _NAME.findall(row.text):
            name = names[word]
            if row.is_code or not name.is_plain_word:
                name.is_on_changed_line |= row.sign != " "
                uses = name.uses[row.part, row.path]
                uses[:] = sorted([*uses, row], key=_rank_of_use)[:MAX_USES_IN_A_FILE]


def _is_a_tie(name: _Name, *, whole_files: bool) -> bool:
    is_touched = whole_files or name.definition or name.is_on_changed_line
    is_distinctive = name.definition or not name.is_plain_word
    is_in_several_parts = len({part for part, _ in name.uses}) > 1
    is_one_thing = len(name.defining_files) <= MAX_DEFINING_FILES and not name.text.startswith("__")
    return bool(is_touched and is_distinctive and is_in_several_parts and is_one_thing)


def _rank(name: _Name) -> tuple[object, ...]:
    """Put first what is gone and still used, then changed signatures, other definitions, and rare names."""
    parts_with_code = {row.part for row in name.code}
    return (
        len(parts_with_code) < 2,
        name.is_plain_word and name.text.islower(),
        not (name.definition and name.is_left_behind),
        "-" not in name.defining_signs,
        not name.definition,
        not name.is_left_behind,
        len(name.uses),
        name.text,
    )


def _rank_of_use(row: _Row) -> tuple[bool, bool]:
    """Put code before prose, and a line that stays before one that is removed."""
    return not row.is_code, row.sign == "-"


def _listing(name: _Name) -> str:
    lines = [f"## {name.text}"]
    rows = dict.fromkeys([*name.definition, *sorted(_sample_of_uses(name))])
    for (part, path), in_file in groupby(rows, key=lambda row: (row.part, row.path)):
        lines += [f"=== {shown_path(path)} (part {part})", *(row.text for row in in_file)]
    if others := {path for _, path in name.uses} - {row.path for row in rows}:
        lines.append(f"Also in {count(len(others), 'more file')} of the listing.")
    return "\n".join(lines)


def _sample_of_uses(name: _Name) -> list[_Row]:
    """Return uses from each part in turn, but not from the one with the definition, whose reviewer sees both."""
    by_part = defaultdict(list)
    for row in sorted(chain.from_iterable(name.uses.values()), key=_rank_of_use):
        by_part[row.part].append(row)
    if name.definition:
        by_part.pop(name.definition[0].part, None)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_part.values())))
    return list(islice(in_turn, MAX_USES))
