"""Recognises secret files and variables, and masks keys in text."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

MASK = "[masked]"

# Patterns for a file's name, or for the end of its path.
SECRET_FILES = (
    ".env", ".env.*", ".env[_-]*", "*.env", "env.local", ".envrc", ".envrc.*", ".dev.vars",
    ".netrc", ".npmrc", ".pypirc", ".pgpass",
    ".git-credentials", ".htpasswd", ".vault-token", ".s3cfg", "kubeconfig", "*.tfvars", "*.tfstate",
    "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "credentials.json", ".credentials.json", "client_secret*.json",
    "service-account*.json", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", ".ssh/*", ".gnupg/*",
    ".aws/credentials", ".docker/config.json", ".kube/config", ".codex/auth.json",
)  # fmt: skip
# These names say that the file is a template or source code, such as .env.example or .env.d.ts.
_NOT_SECRET = (".example", ".sample", ".template", ".dist", ".md", ".py", ".js", ".ts")
_BACKUP_SUFFIX = re.compile(r"(?<=[^/])(~|\.(bak|backup|old|orig|save|swp))$")
_SECRET_FILE = re.compile("|".join(fnmatch.translate(pattern) for pattern in SECRET_FILES))

# Each format is a literal prefix, which makes it quick to search for, and the rest of the key.
_KEY_FORMATS = (
    # Anthropic, OpenAI and their imitators
    ("sk-", r"(?:(?:ant|proj|svcacct)-[\w-]{16,}|(?:\w{1,10}-){0,3}[A-Za-z0-9]{20,}[\w-]*)"),
    ("sk_", r"(?:live|test)_\w{16,}"),  # Stripe
    ("rk_live_", r"\w{16,}"),
    ("whsec_", r"\w{24,}"),
    ("gh", r"[pousr]_[A-Za-z0-9]{30,}"),  # GitHub
    ("github_pat_", r"\w{22,}"),
    ("glpat-", r"[\w-]{20,}"),  # GitLab
    ("AKIA", r"[0-9A-Z]{16}\b"),  # AWS
    ("ASIA", r"[0-9A-Z]{16}\b"),
    ("AIza", r"[\w-]{30,}"),  # Google
    ("GOCSPX-", r"[\w-]{20,}"),
    ("xox", r"[abeprs]-[\w-]{10,}"),  # Slack
    ("hooks.slack.com/services/", r"[\w/]{20,}"),
    ("npm_", r"[A-Za-z0-9]{36}"),
    ("pypi-AgE", r"[\w-]{30,}"),
    ("hf_", r"[A-Za-z0-9]{30,}"),  # Hugging Face
    ("SG.", r"[\w-]{16,}\.[\w-]{16,}"),  # SendGrid
    ("eyJ", r"(?<![_-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}\.[\w-]{10,}"),  # JSON Web Token
)
# A key starts a word, though in JSON it may follow an escaped line break.
_KEYS = [
    (prefix, rf"{re.escape(prefix)}(?:(?<![A-Za-z0-9].{{{len(prefix)}}})|(?<=\\[nrt].{{{len(prefix)}}})){rest}")
    for prefix, rest in _KEY_FORMATS
]
_URL_PASSWORD = r"""(://[^\s/:@"'\\{}]{0,100}:)[^\s/@"'\\$<{%][^\s/?#@"'\\]{2,200}(?=@)"""
# A value that is given to a name which says that it is secret, in any of the usual syntaxes.
_NAMED_VALUE = r"""(?x)
    (?: (?:[Kk]ey|KEY|[Ss]ecret|SECRET|[Tt]oken|TOKEN|[Pp]assw|PASSW|[Cc]redential|CREDENTIAL) \w{0,20}+ [\\"'\]]{0,4}+
        (?: :?[ ][&\w.\[\]]{1,20}+ (?=[ ]?=) )?  # a type
        [ \t]{0,40}+ (?:=>|:=|[:=,>]) [ \t]{0,40}+
      | Bearer[ ] | Basic[ ] )
    (?: \\?["'`] (?P<quoted>[^\s"'`\\]{16,2000}+) | (?P<bare>[\w+/=-]{16,2000}+) (?![.(\[]) )
"""
# A PEM block, up to its closing line or, if that was cut off, for as long as it looks like a key.
_PRIVATE_KEY = (
    r"(?s)BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,20}-----"
    r"(?:(?:(?!BEGIN ).){0,16000}?-----END|(?:.{1,40}?[A-Za-z0-9+/=]{40,}+)++)"
)
_PRIVATE_KEY_LINE = r"""(?:[A-Za-z0-9+/=]{40,}|[A-Za-z0-9+/=]{4,}(?=(?:\\[nr]|[\s"',+#])*-----END))"""

_SECRET_VARIABLE = (
    r"(?i)KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|CUSTOM_HEADERS|WEBHOOK"
    r"|(?:^|_)(?:PAT|PASS|AUTH|DSN|JWT|SALT)(?:_|$)|_PWD$"
)
_SETTING = r"""\s*(?:export\s+)?["']?(?P<name>[\w./:@-]+?)["']?\s*(?:=|:(?!//))\s*(?P<value>.*)"""
_VALUES_INSIDE_A_LINE = (
    r"(?i)(?:://[^/:@]*:|password=)([^@&;\s]+)",  # a URL or a connection string
    r'"\s*:\s*"((?:\\.|[^"\\])+)"',  # JSON
    r"(?:^|\s)password\s+(\S+)\s*$",  # .netrc
)
SHORTEST_MASKED_VALUE = 5
_LONGEST_PRIVATE_KEY_LINES = 250
_CONTEXT_LINES = 2
_SHORTEST_API_KEY = 8
_SHORTEST_OTHER_KEY = 16
# Random text switches often from lower to upper case, and between letters and digits. Words seldom do.
_FEWEST_SWITCHES = 4
_SWITCH_RATE_WITH_DIGITS = 0.2
_SWITCH_RATE_WITHOUT_DIGITS = 0.3


def is_secret_file(path: str) -> bool:
    """Tell by its name whether a file, or the file that it is a backup of, holds secrets."""
    *folders, name = _BACKUP_SUFFIX.sub("", path.lower()).split("/")
    if name.endswith(_NOT_SECRET):
        return False
    if _SECRET_FILE.match(name):
        return True
    # A folder named .env is a virtual environment.
    if not folders or not folders[-1].startswith(".") or folders[-1].startswith(".env"):
        return False
    return bool(_SECRET_FILE.match(f"{folders[-1]}/{name}"))


def looks_secret(name: str, value: str) -> bool:
    """Tell whether an environment variable's name or value looks like a credential."""
    if re.search(_SECRET_VARIABLE, name) or mask(value) != value or re.search(r"(?i)\bpassword=", value):
        return True
    return bool(re.fullmatch(r"[\w+=-]{24,}", value)) and _is_random(value)


def values_in(text: str) -> set[str]:
    """Return the values in a secret file: what follows `=` or `:` on each line, or else the line."""
    values = set()
    for line in text.splitlines():
        if line.startswith("-----"):  # a key's BEGIN and END lines stay, to show what was masked
            continue
        setting = re.fullmatch(_SETTING, line)
        value = line
        if setting and setting["value"].strip("="):  # not just the padding of base64
            value = setting["value"]
        inner = [found for pattern in _VALUES_INSIDE_A_LINE for found in re.findall(pattern, value)]
        for form in (value, value.partition(" #")[0], *inner):
            values.add(form.strip(" \t,\"'"))
    return {value for value in values if len(value) >= SHORTEST_MASKED_VALUE}


def keys_in(environment: Mapping[str, str]) -> list[str]:
    """Return the values of the variables that hold a key. A short one may be an ordinary word, so it is left out."""
    return [value for name, value in environment.items() if _holds_key(name, value)]


def _holds_key(name: str, value: str) -> bool:
    if value.startswith("/"):  # the path of a key file
        return False
    if name.endswith("API_KEY"):
        return len(value) >= _SHORTEST_API_KEY
    return name.endswith(("KEY", "TOKEN", "SECRET", "PASSWORD")) and len(value) >= _SHORTEST_OTHER_KEY


_OWN_KEYS = keys_in(os.environ)


def mask(text: str, keys: Iterable[str] = ()) -> str:
    """Hide keys of known formats, this process's own keys, and `keys`. Line numbers and JSON syntax survive."""
    for key in (*keys, *_OWN_KEYS):
        text = text.replace(key, MASK + "\n" * key.count("\n"))
    if "PRIVATE KEY" in text:
        text = re.sub(_PRIVATE_KEY, lambda block: re.sub(_PRIVATE_KEY_LINE, _mask_key, block[0]), text)
    for prefix, pattern in _KEYS:
        if prefix in text:
            text = re.sub(pattern, _mask_key, text)
    text = re.sub(_URL_PASSWORD, rf"\1{MASK}", text)
    return re.sub(_NAMED_VALUE, _mask_if_random, text)


def _mask_key(key: re.Match[str]) -> str:
    """Return the mask for a key. If the match begins inside one of JSON's escapes, that escape is kept whole."""
    follows_backslash = key.string.endswith("\\", 0, key.start())
    escape = re.match(r"u[0-9a-fA-F]{4}|[bfnrt/]", key[0])
    if follows_backslash and escape:
        return escape[0] + MASK
    return MASK


def _mask_if_random(match: re.Match[str]) -> str:
    value = match["quoted"] or match["bare"]
    if _is_random(value):
        return match[0].removesuffix(value) + MASK
    return match[0]


def _is_random(value: str) -> bool:
    """Tell whether a value looks like random text rather than words."""
    if re.fullmatch(r"[a-z]*(?:[A-Z][a-z]+)+", value):  # camelCase
        return False
    letters = re.sub(r"[\W_]", "", value)
    switches = len(re.findall(r"[a-z](?=[A-Z])|\d(?=\D)|\D(?=\d)", letters))
    rate = _SWITCH_RATE_WITHOUT_DIGITS
    if re.search(r"\d", value):
        rate = _SWITCH_RATE_WITH_DIGITS
    return switches >= max(len(letters) * rate, _FEWEST_SWITCHES)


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
