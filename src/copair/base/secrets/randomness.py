"""Tells random text from words and code."""

import re

Span = tuple[int, int]
"""Where a secret starts and ends in a text."""

_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_WORD = r"(?i)(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]|[^aeiouyn]x))[a-z]{3,}"
# These look random, and are common in names.
_TERMS = (
    r"(?i)(?:sha|aes|rsa|utf|base|md|pkcs|pbkdf|ed|curve|secp|u?int|float|oauth|ipv|argon|chacha|poly|blake|[her]s)"
    r"[-_]?(?:25519|1305|2048|4096|128|192|224|256|384|512|12|16|20|32|64|[1-8])(?![0-9])|x509|[Kk]8s|i18n|e2e"
)
_NOT_A_SECRET = (
    r"[-+.,:\deE]*$"  # a number
    r"|0[xX][0-9a-fA-F_]{1,16}\w{0,3}$"
    r"|[*&]?[a-z]{2,}\d{0,3}(?:\.[A-Za-z][a-z]{2}[A-Za-z_]*)+\W?$"  # a qualified name
    r"|(?:(?:[A-Z]++|[a-z]++)\d{0,3}_(?:\d{1,3}_)?){2,}[A-Za-z]+\d{0,3}$"  # a name in snake case
    r"|(?:[a-z]{3,}+[-:]){2,}[a-z]*\d{0,3}$"
    r"|[A-Za-z][a-z]{2}\w*::\w"
    r"|\d{4}-\d\d-\d\d"
    r"|(?:sha\d+|md5|h1)[-:]"
    r"|\w+://|\.{0,2}/[a-z]{3,}/"
    r"|\$[A-Z_][A-Z0-9_]*$|.*(?:\$\{\w+[-}:.]|\{\{|\{[a-z_][a-z_\d]*\}|%\(\w+\)|\[masked\])"
    r"|.*(?:[aA]-[zZ]|0-9)\]|.*\(\?:"  # a regular expression
)
_LONG_ENOUGH_TO_JUDGE = 200


def is_random(value: str) -> bool:
    """Tell whether a value looks like a generated key: many short runs of letters and digits, and few words."""
    return _is_mixed(value, fewest_pieces=5, most_in_words=0.6)


def is_password(value: str) -> bool:
    """Tell whether a value looks generated, or like a password that was made to be hard to guess.

    This takes less evidence than `is_random`, so it suits a value whose name leaves no doubt.
    """
    if re.search(r"[0-9]", value) and re.search(r"[!@#$%^&*?]", value):
        return _is_mixed(value, fewest_pieces=2, most_in_words=1)
    if re.search(r"[-_./:]", value) and not re.search(r"[a-z][A-Z]|[0-9][A-Za-z]", value):
        return False
    return _is_mixed(value, fewest_pieces=3, most_in_words=0.6)


def _is_mixed(value: str, fewest_pieces: int, most_in_words: float) -> bool:
    value = value[:_LONG_ENOUGH_TO_JUDGE]
    if not value.isascii() or re.match(_NOT_A_SECRET, value):
        return False
    if re.fullmatch(r"[0-9a-f-]{16,}|[0-9A-F-]{16,}", value):
        return True
    if re.fullmatch(r"[a-z]*(?:[A-Z][a-z]+)+|[A-Za-z][a-z]*(?:[\W_]+[a-z]+)*|[A-Z_]+", value):
        return False
    pieces = re.findall(_PIECE, re.sub(_TERMS, " Term ", value))
    in_words = sum(len(piece) for piece in pieces if re.fullmatch(_WORD, piece))
    length = sum(map(len, pieces))
    switches = len(re.findall(r"[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])", re.sub(_TERMS, "", value)))
    if switches >= max(length / 4, 4):
        return True
    capitals = len(re.findall(r"[A-Z]", value))
    if capitals >= length * 0.4 and len(re.findall(r"[a-z][A-Z]", value)) >= 4:
        return True
    return len(pieces) >= fewest_pieces and in_words <= length * most_in_words
