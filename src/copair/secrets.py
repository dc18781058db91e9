"""Which files are secret, and how keys in text are masked."""

import fnmatch
import os
import re
from collections.abc import Iterable, Mapping

MASK = "[masked]"

# Patterns for a file's name, or for the end of its path.
SECRET_FILES = (
    *(".env", ".env.*", ".env-*", "*.env", ".envrc", ".dev.vars", ".netrc", ".npmrc", ".pypirc", ".pgpass"),
    *(".git-credentials", ".htpasswd", ".vault-token", ".s3cfg", "kubeconfig", "*.tfvars", "*.tfstate"),
    *("*.tfstate.backup", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "credentials.json", ".credentials.json", "client_secret*.json"),
    *("service-account*.json", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", ".ssh/*", ".gnupg/*"),
    *(".aws/credentials", ".docker/config.json", ".kube/config", ".codex/auth.json"),
)
# These names say that the file is a template or source code, such as .env.example or .env.d.ts.
_NOT_SECRET = (".example", ".sample", ".template", ".dist", ".md", ".py", ".js", ".ts")
_SECRET_FILE = re.compile("|".join(fnmatch.translate(pattern) for pattern in SECRET_FILES))

# Each format is a literal prefix, which makes it quick to search for, and the rest of the key.
_KEY_FORMATS = (
    ("sk-", r"(?:ant-[\w-]{16,}|(?=[\w-]*[0-9A-Z])[\w-]{20,})"),  # Anthropic, OpenAI and their imitators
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
    ("eyJ", r"[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}"),  # JSON Web Token
)
# A key starts a word, though in JSON it may follow an escaped line break.
_KEYS = [
    (prefix, rf"{re.escape(prefix)}(?:(?<![A-Za-z0-9].{{{len(prefix)}}})|(?<=\\[nrt].{{{len(prefix)}}})){rest}")
    for prefix, rest in _KEY_FORMATS
]
_URL_PASSWORD = r"""(://[^\s/:@"'\\]{0,100}:)[^\s/@"'\\$<{%][^\s/@"'\\]{2,200}(?=@)"""
# A random-looking value given to a name that says what it is: quoted, or alone on its line as in YAML and shell.
_NAMED_VALUE = (
    r"""((?:[Kk]ey|KEY|[Ss]ecret|SECRET|[Tt]oken|TOKEN|[Pp]assword|PASSWORD)\\?["']?[ \t]*[:=][ \t]*(\\?["'])?)"""
    r"""(?=[\w+/=-]*?\d[A-Za-z]+\d)[\w+/=-]{20,}(?(2)(?=\\?["'])|(?=[ \t\r]*(?:\n|\\n|$)))"""
)
# Up to its closing line or, if that was cut off, for as long as it looks like a key.
_PRIVATE_KEY = r"(?s)BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.{0,16000}?-----END|(?:.{1,40}?[A-Za-z0-9+/=]{40,}+)++)"
_PRIVATE_KEY_LINE = r"""(?<!\\)(?:[A-Za-z0-9+/=]{40,}|[A-Za-z0-9+/=]{4,}(?=(?:\\[nr]|[\s"',+#])*-----END))"""


def is_secret_file(path: str) -> bool:
    parts = path.lower().split("/")
    if parts[-1].endswith(_NOT_SECRET):
        return False
    in_secret_folder = len(parts) > 1 and parts[-2].startswith(".") and not parts[-2].startswith(".env")
    return bool(_SECRET_FILE.match(parts[-1]) or (in_secret_folder and _SECRET_FILE.match("/".join(parts[-2:]))))


def keys_in(environment: Mapping[str, str]) -> list[str]:
    """The values of variables that hold a key. A short password may be an ordinary word, so it is left out."""
    return [
        value
        for name, value in environment.items()
        if name.endswith(("KEY", "TOKEN", "SECRET", "PASSWORD"))
        and len(value) >= (8 if name.endswith("API_KEY") else 16)
        and not value.startswith("/")
    ]


_OWN_KEYS = keys_in(os.environ)


def mask(text: str, keys: Iterable[str] = ()) -> str:
    """Hide keys of known formats, this process's own keys, and `keys`. Line numbers and JSON syntax survive."""
    for key in (*keys, *_OWN_KEYS):
        text = text.replace(key, MASK + "\n" * key.count("\n"))
    if "PRIVATE KEY" in text:
        text = re.sub(_PRIVATE_KEY, lambda block: re.sub(_PRIVATE_KEY_LINE, MASK, block[0]), text)
    for prefix, pattern in _KEYS:
        if prefix in text:
            text = re.sub(pattern, MASK, text)
    return re.sub(_NAMED_VALUE, rf"\1{MASK}", re.sub(_URL_PASSWORD, rf"\1{MASK}", text))
