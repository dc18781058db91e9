"""Masks the secrets in a text, a file, a patch or a command's output."""

import os
import re
from collections.abc import Callable, Iterable, Sequence

from copair.base.secrets import formats, literals, named
from copair.base.secrets.files import is_secret_file
from copair.base.secrets.randomness import Span, is_random
from copair.base.secrets.variables import keys_in

MASK = "[masked]"

_SECRET_VARIABLE = (
    r"(?i)KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|CUSTOM_HEADERS|WEBHOOK"
    r"|(?:^|_)(?:PAT|PASS|AUTH|DSN|JWT|SALT)(?:_|$)|_PWD$"
)
_LONGEST_PRIVATE_KEY_LINES = 250
_CONTEXT_LINES = 30
_OWN_KEYS = keys_in(os.environ)


def mask(text: str, keys: Iterable[str] = ()) -> str:
    """Hide keys of known formats, random values near a secret's name, this process's own keys, and `keys`.

    Line numbers and JSON syntax survive.
    """
    for key in (*keys, *_OWN_KEYS):
        text = text.replace(key, MASK + "\n" * key.count("\n"))
    return _hide(text, [*formats.find(text), *named.find(text), *literals.in_kubernetes_secrets(text)])


def mask_file(text: str, *paths: str) -> str:
    """Mask a tracked file, given the names that it has or had. Under a secret's name, its literal values go too."""
    if any(map(is_secret_file, paths)):
        text = _hide(text, literals.in_file(text))
    return mask(text)


def mask_patch(patch: str) -> str:
    """Mask a patch from git, with every literal value of the files that have a secret's name."""
    return mask("".join(map(_mask_patch_of_file, re.split(r"(?m)^(?=diff --git )", patch))))


def _mask_patch_of_file(patch: str) -> str:
    header, separator, hunks = patch.partition("\n@@")
    paths = re.findall(r'(?m)^(?:---|\+\+\+) "?[ab]/(.*?)"?\t?$', header)
    if not any(map(is_secret_file, paths)):
        return patch
    # Git repeats an earlier line of the file after a hunk's numbers.
    hunks = re.sub(r"(?m)^(@@ [^@]* @@).*", r"\1", separator + hunks)
    contents = re.sub(r"(?m)^(?:[@\\].*|[-+])", lambda syntax: " " * len(syntax[0]), hunks)
    return header + _hide(hunks, literals.in_data(contents))


def _hide(text: str, spans: Iterable[Span]) -> str:
    """Replace each span with a mask. Spans that overlap share one."""
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def looks_secret(name: str, value: str) -> bool:
    """Tell whether an environment variable's name or value looks like a credential."""
    if re.search(_SECRET_VARIABLE, name) or mask(value) != value or re.search(r"(?i)\bpassword=", value):
        return True
    return bool(re.fullmatch(r"[\w+=-]{24,}", value)) and is_random(value)


class StreamMasker:
    """Masks a command's output as it comes, with the same result as if it had come at once."""

    def __init__(self, keys: Sequence[str], on_line: Callable[[str], None]) -> None:
        self._keys = keys
        self._on_line = on_line
        self._earlier: list[str] = []
        self._pending: list[str] = []
        self._lines_in_key = 0

    def add(self, line: str) -> None:
        self._pending.append(line)
        if "-----END" in line:
            self._lines_in_key = 0
        elif self._lines_in_key or ("BEGIN " in line and "PRIVATE KEY" in line):
            self._lines_in_key += 1

    def flush(self) -> None:
        """Pass on the lines so far, unless a private key has begun whose end is still to come."""
        is_inside_key = 0 < self._lines_in_key < _LONGEST_PRIVATE_KEY_LINES
        if not is_inside_key:
            self.close()

    def close(self) -> None:
        """Pass on every line that is left."""
        if not self._pending:
            return
        lines = [*self._earlier, *self._pending]
        masked_lines = mask("\n".join(lines), self._keys).split("\n")
        for line in masked_lines[len(self._earlier) :]:
            self._on_line(line)
        self._earlier = lines[-_CONTEXT_LINES:]
        self._pending = []
        self._lines_in_key = 0
