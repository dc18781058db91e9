"""Tells code from prose. A name in backticks, or a call with nothing in its brackets, is still prose."""

import re

# Markdown fences, definitions, imports, calls, assignments, blocks, shell commands, operators, SQL, tags and JSON.
_CODE = r"""(?mx)
      ``` | ~~~
    | `[^`\n]*[=;{}][^`\n]*`
    | \b(?:def|function|func|fn)\ \w+\( | \bclass\ \w+\s*[({]
    | ^[ \t]*+(?:import\ [\w.]+;?\s*$ | from\ [\w.]+\ import\  | \#include\ ?[<"] | \#!/)
    | \w\((?!e?s\))[^()\n]*\)\s*(?:[{]|;\s*$|=>) | \w\(\w+\([^()\n]*\)
    | [.\w]\w\([^()\n]*[,="'][^()\n]*\) | \w[._]\w{1,80}+\((?!e?s\))[^()\n]+\)
    | \b(?:const|let|var)\ \w+\ ?= | \w\ [-+*/|]=\ \w | ^[ \t]*+[\w.\[\]]+\ =\ \S+(?:\ [-+*/%]\ \S+)+\s*$
    | ^[ \t]*+(?:if|elif|for|while|with|try|except)\b.*:\n(?:\ {2,}|\t)[a-z_] | \bfor\ \w+\ in\ [\w.]+:\ \w+[(.\[]\w
    | \b(?:curl|wget|rm|chmod|chown|sed|awk|grep|tar|ssh|psql)\ --?[A-Za-z] | ^[ \t]*+\$\ [a-z] | \$[({]\w
    | \b(?:return|await|new)\ [\w.]+(?:\((?!e?s\))|\[|\ [-+*/]\ \w+[(\[.])
    | \w\ ?(?:[-+*/:]?=|=>)\ ?[\w.]+[(\[] | ^[ \t]*+[\w.\[\]]+\ [-+*/:]?=\ \S+\s*$
    | \w\ (?:===?|!==?|&&|\|\|)\ \w
    | \b(?:SELECT\ .{1,500}\ FROM|INSERT\ INTO|UPDATE\ \w+\ SET|DELETE\ FROM|(?:CREATE|ALTER|DROP)\ TABLE)\b
    | </\w+> | ^[ \t]*+[{}]\s*$ | \{\s*"\w+"\s*:
"""
_PROSE_FILES = (".md", ".txt", ".rst", ".adoc", ".tex")
SHORTEST_TELLING_QUOTE = 16


def holds_code(text: str, quotes: list[tuple[str, str]]) -> bool:
    """Return whether text looks like code, or repeats a line of source. `quotes` are pairs of a file and its lines."""
    if re.search(_CODE, text):
        return True
    squeezed_text = _without_white_space(text)
    for file, quote in quotes:
        if file.lower().endswith(_PROSE_FILES):
            continue
        for line in map(_without_white_space, (quote, *quote.splitlines())):
            if len(line) >= SHORTEST_TELLING_QUOTE and line in squeezed_text:
                return True
    return False


def _without_white_space(text: str) -> str:
    return "".join(text.split())
