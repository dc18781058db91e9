"""Which files are secret, and how keys in text are masked."""

import fnmatch
import os
import re
from collections.abc import Iterable, Mapping

MASK = "[masked]"

# Patterns for a file's name, or for the end of its path.
SECRET_FILES = (
    *(
        ".env",
        ".env.*",
        ".env[_-]*",
        "*.env",
        "env.local",
        ".envrc",
        ".envrc.*",
        ".dev.vars",
        ".netrc",
        ".npmrc",
        ".pypirc",
        ".pgpass",
    ),
    *(".git-credentials", ".htpasswd", ".vault-token", ".s3cfg", "kubeconfig", "*.tfvars", "*.tfstate"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "credentials.json", ".credentials.json", "client_secret*.json"),
    *("service-account*.json", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", ".ssh/*", ".gnupg/*"),
    *(".aws/credentials", ".docker/config.json", ".kube/config", ".codex/auth.json"),
)
# In the home folder. A writer's commands can read the rest of it, since toolchains live there.
CREDENTIAL_PATHS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".terraform.d", ".mozilla"),
    *(".config/gh", ".config/glab-cli", ".config/gcloud", ".config/op", ".config/rclone", ".config/git/credentials"),
    *(".config/google-chrome", ".config/chromium", ".local/share/keyrings", ".cache/huggingface/token"),
    *(".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties", ".claude.json"),
    *(".bash_history", ".zsh_history", ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile"),
    *("Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome"),
)
# These names say that the file is a template or source code, such as .env.example or .env.d.ts.
_NOT_SECRET = (".example", ".sample", ".template", ".dist", ".md", ".py", ".js", ".ts")
_BACKUP_SUFFIX = re.compile(r"(?<=[^/])(~|\.(bak|backup|old|orig|save|swp))$")
_SECRET_FILE = re.compile("|".join(fnmatch.translate(pattern) for pattern in SECRET_FILES))

# Each format is a literal prefix, which makes it quick to search for, and the rest of the key.
_KEY_FORMATS = (
    (
        "sk-",
        r"(?:(?:ant|proj|svcacct)-[\w-]{16,}|(?:\w{1,10}-){0,3}[A-Za-z0-9]{20,}[\w-]*)",
    ),  # Anthropic, OpenAI and their imitators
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
# Up to its closing line or, if that was cut off, for as long as it looks like a key.
_PRIVATE_KEY = (
    r"(?s)BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,20}-----"
    r"(?:(?:(?!BEGIN ).){0,16000}?-----END|(?:.{1,40}?[A-Za-z0-9+/=]{40,}+)++)"
)
_PRIVATE_KEY_LINE = r"""(?:[A-Za-z0-9+/=]{40,}|[A-Za-z0-9+/=]{4,}(?=(?:\\[nr]|[\s"',+#])*-----END))"""


def is_secret_file(path: str) -> bool:
    parts = _BACKUP_SUFFIX.sub("", path.lower()).split("/")
    if parts[-1].endswith(_NOT_SECRET):
        return False
    in_secret_folder = len(parts) > 1 and parts[-2].startswith(".") and not parts[-2].startswith(".env")
    return bool(_SECRET_FILE.match(parts[-1]) or (in_secret_folder and _SECRET_FILE.match("/".join(parts[-2:]))))


def is_secret_variable(name: str) -> bool:
    return bool(re.search(r"(?i)KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|CUSTOM_HEADERS|SSH_AUTH_SOCK", name))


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
        text = re.sub(_PRIVATE_KEY, lambda block: re.sub(_PRIVATE_KEY_LINE, _mask_key, block[0]), text)
    for prefix, pattern in _KEYS:
        if prefix in text:
            text = re.sub(pattern, _mask_key, text)
    return re.sub(_NAMED_VALUE, _mask_if_random, re.sub(_URL_PASSWORD, rf"\1{MASK}", text))


def _mask_key(key: re.Match[str]) -> str:
    """Where it begins inside one of JSON's escapes, that is left whole."""
    escape = key.string.endswith("\\", 0, key.start()) and re.match(r"u[0-9a-fA-F]{4}|[bfnrt/]", key[0])
    return escape[0] + MASK if escape else MASK


def _mask_if_random(match: re.Match[str]) -> str:
    """Words seldom go from a small letter to a capital, or between letters and digits. Random text often does."""
    value = match["quoted"] or match["bare"]
    if re.fullmatch(r"[a-z]*(?:[A-Z][a-z]+)+", value):  # camelCase
        return match[0]
    letters = re.sub(r"[\W_]", "", value)
    changes = len(re.findall(r"[a-z](?=[A-Z])|\d(?=\D)|\D(?=\d)", letters))
    is_random = changes >= max(len(letters) * (0.2 if re.search(r"\d", value) else 0.3), 4)
    return match[0].removesuffix(value) + MASK if is_random else match[0]
