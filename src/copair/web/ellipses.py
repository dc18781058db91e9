"""Judges what the ellipses of a quote leave out."""

import re

_NEGATION = re.compile(
    r"""(?ix)
    \b(?: not(?!\ only\b) | no(?!\.\ ?\d) | never | none | neither | nor | nobody | nothing | nowhere | cannot | \w+n't
        | without | hardly | scarcely | barely | rarely | seldom | unable | unlikely | false | untrue
        | fail(?:s|ed)?\ to | den(?:y|ies|ied)
        | nicht | kein\w{0,2} | nie | niemals | ohne  # German
        | pas | jamais | aucune? | sans  # French
        | nunca | jam[aá]s | ning[uú]n[oa]? | não | nenhuma? | niet | geen | nooit  # Spanish, Portuguese, Dutch
        | не | нет | никогда
    )\b
    | \b(?:non|un)-?$  # cut off from its word
    | [不没沒未] | ない | ません
    """
)


def hidden_negation(skipped: list[str]) -> str | None:
    """Return a word of negation in the text that a quote skips, if there is one."""
    for text in skipped:
        if found := _NEGATION.search(text):
            return found[0]
    return None
