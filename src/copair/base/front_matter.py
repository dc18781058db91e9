"""Parses front matter as people type it, which is often not strict YAML: `completion_promise: DONE: all green`."""

import re
from collections.abc import Collection
from typing import NamedTuple

from copair.base.text import one_line

_OPENING = re.compile(r"((?:\s|#[^\n]*\n|<!--(?:(?!-->).)*-->)*)---[ \t]*(?:#[^\n]*)?\n", re.DOTALL)
_MISTYPED_OPENING = re.compile(r"\s*+[-\u2013\u2014]++[ \t]*+\n+")  # editors turn three hyphens into a dash
_CLOSING = re.compile(r"(?m)^[ \t]*(?:---|\.\.\.)[ \t]*(?:#.*)?$")
_ENTRY = re.compile(r"""["']?([\w.-]+)["']?[ \t]*:(.*)""")
_OPENS_QUOTE = re.compile(r"""\s*+(?:[\w.-]++:\s*+)?["'\u201c\u2018](.*)""")
_CLOSES_QUOTE = re.compile(r"""["'\u201d\u2019](?:\s++#.*|\s*+)$""")
_MAX_WRAPPED_LINES = 20


class FrontMatter(NamedTuple):
    fields: dict[str, list[str]]
    """By each key in lower case, its values, one for each line or item. If there is a problem, what could be read."""
    text: str
    problem: str | None = None


def split(text: str, own_keys: Collection[str] = ()) -> FrontMatter:
    """Split a file's text. `own_keys` are recognised even where their indentation or the `---` is mistyped."""
    text = re.sub(r"\r\n?", "\n", text)
    if not (opening := _OPENING.match(text)):
        if (dashes := _MISTYPED_OPENING.match(text)) and _begins_with_key(text[dashes.end() :], own_keys):
            mended = split(f"---\n{text[dashes.end() :]}", own_keys)
            return mended._replace(problem="the first line must be exactly `---`")
        return FrontMatter({}, text)
    closing = _CLOSING.search(text, opening.end())
    lines = text[opening.end() : closing.start() if closing else None].split("\n")
    if (opening[1].strip() or not closing) and not any(_begins_with_key(line, own_keys) for line in lines):
        return FrontMatter({}, text)  # a horizontal rule
    fields, problems = _fields(_join_wrapped_quotes(lines, own_keys), own_keys)
    if not closing:
        return FrontMatter(fields, "", "the front matter has no closing `---`")
    return FrontMatter(fields, text[closing.end() :], next(iter(problems), None))


def _begins_with_key(text: str, keys: Collection[str]) -> bool:
    key, colon, _ = text.partition(":")
    return bool(colon) and key.strip(" \t").lower() in keys


def _join_wrapped_quotes(lines: list[str], own_keys: Collection[str]) -> list[str]:
    """Put each quoted value that is wrapped over several lines on one."""
    joined = []
    start = 0
    while start < len(lines):
        end = _last_line_of_value(lines, start, own_keys)
        joined.append(" ".join([lines[start], *(line.strip() for line in lines[start + 1 : end + 1])]))
        start = end + 1
    return joined


def _last_line_of_value(lines: list[str], start: int, own_keys: Collection[str]) -> int:
    opening = _OPENS_QUOTE.match(lines[start])
    if not opening or _CLOSES_QUOTE.search(opening[1]):
        return start
    for number in range(start + 1, min(start + _MAX_WRAPPED_LINES, len(lines))):
        if _begins_with_key(lines[number], own_keys):
            break
        if _CLOSES_QUOTE.search(lines[number]):
            return number
    return start


def _fields(lines: list[str], own_keys: Collection[str]) -> tuple[dict[str, list[str]], list[str]]:
    fields: dict[str, list[str]] = {}
    problems = []
    key = ""
    key_depth = 0
    is_block = False
    for line in filter(str.strip, lines):
        content = line.strip()
        values = fields.get(key, [])
        depth = len(line) - len(line.lstrip())
        is_inside = bool(key) and depth > key_depth
        entry = _ENTRY.fullmatch(content)
        if is_block and is_inside:
            values.append(content)
        elif entry and is_inside and key not in own_keys and not values:
            if entry[1].lower() in own_keys:
                problems.append(f"{entry[1]} is indented under {key}, and must stand by itself")
        elif entry and (not is_inside or entry[1].lower() in own_keys):
            key = entry[1].lower()
            key_depth = depth
            is_block = bool(re.fullmatch(r"\s*[>|][-+0-9]{0,2}(?:\s+#.*)?\s*", entry[2]))
            fields[key] = [] if is_block else _values(entry[2])
        elif item := re.fullmatch(r"-(\s.*|)", content):
            values += _values(item[1])
        elif is_inside or (values and values[0].startswith("[") and not values[-1].endswith("]")):
            values += _values(content)
        elif not content.startswith("#") and ":" not in content:
            problems.append(
                f"the front matter's line {one_line(content, 60)!r} is not `key: value`; a closing `---` may be missing"
            )
    return fields, problems


def _values(text: str) -> list[str]:
    if quoted := re.fullmatch(r"""(["'“‘])(.*?)["'”’](?:\s+#.*)?""", text.strip()):  # noqa: RUF001 (as editors curl them)
        return [quoted[2]] if quoted[2] else []
    plain = re.sub(r"(?:^|\s)#.*", "", text).strip()
    return [] if plain in ("", "null", "~") else [plain]
