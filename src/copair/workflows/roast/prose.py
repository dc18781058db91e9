"""Whether text holds code. A name in backticks, or a call with nothing in its brackets, is still prose."""

import re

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
    """`quotes` are files and lines from them. To repeat a line of a source file is to hold code, in any language."""
    squeezed = "".join(text.split())
    quoted = (quote for file, quote in quotes if not file.lower().endswith(_PROSE_FILES))
    lines = ("".join(line.split()) for quote in quoted for line in (quote, *quote.splitlines()))
    return bool(re.search(_CODE, text)) or any(
        len(line) >= SHORTEST_TELLING_QUOTE and line in squeezed for line in lines
    )
