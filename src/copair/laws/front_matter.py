"""Front matter as people type it, which is often not strict YAML: `completion_promise: DONE: all green`."""

import re


def split(text: str) -> tuple[dict[str, list[str]], str]:
    """Each key's values, and the text after the front matter. A plain value is a list of one."""
    found = re.match(r"(?s)\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", text)
    if not found:
        return {}, text
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in (found[1] or "").split("\n"):
        if entry := re.fullmatch(r"([\w-]+)[ \t]*:(.*)", line):
            fields[entry[1].lower()] = values = _values(entry[2])
        elif item := re.fullmatch(r"\s*-\s(.*)", line):
            values += _values(item[1])
    return fields, text[found.end() :]


def _values(text: str) -> list[str]:
    if quoted := re.fullmatch(r"""(["'“‘])(.*)["'”’](?:\s+#.*)?""", text.strip()):  # noqa: RUF001 (as editors curl them)
        return [quoted[2]] if quoted[2] else []
    plain = re.sub(r"(?:^|\s)#(?:\s.*)?$", "", text).strip()
    return [] if plain in ("", "null", "~") else [plain]
