"""Knows secret files by their names, and reads the values in them."""

import fnmatch
import re

from copair.base.secrets import literals

# Patterns for a file's name, or for the end of its path. These files are withheld even if git tracks them.
_CREDENTIAL_FILES = (
    ".env", ".env.*", ".env[_-]*", "*.env", "env.local", ".envrc", ".envrc.*", ".dev.vars",
    ".netrc", ".npmrc", ".pypirc", ".pgpass",
    ".git-credentials", ".htpasswd", ".vault-token", ".s3cfg", "kubeconfig", "*.tfstate",
    "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "credentials.json", ".credentials.json", "client_secret*.json",
    "service-account*.json", ".ssh/*", ".gnupg/*",
    ".aws/credentials", ".docker/config.json", ".kube/config", ".codex/auth.json", ".streamlit/secrets.toml",
)  # fmt: skip
# If git tracks one of these, it is source, such as a Helm template or a workflow.
_SOURCE_IF_TRACKED = ("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "*.tfvars")
SECRET_FILES = (*_CREDENTIAL_FILES, *_SOURCE_IF_TRACKED)
# These names say that the file is a template or source code, such as .env.example or .env.d.ts.
_NOT_SECRET = (".example", ".sample", ".template", ".dist", ".md", ".py", ".js", ".ts")
_BACKUP_SUFFIX = re.compile(r"(?<=[^/])(~|\.(bak|backup|old|orig|save|swp))$")
_CREDENTIAL_FILE = re.compile("|".join(map(fnmatch.translate, _CREDENTIAL_FILES)))
_SOURCE_FILE = re.compile("|".join(map(fnmatch.translate, _SOURCE_IF_TRACKED)))

_SETTING = r"""\s*(?:export\s+)?["']?(?P<name>[\w./:@-]+?)["']?\s*(?:=|:(?!//))\s*(?P<value>.*)"""
_VALUES_INSIDE_A_LINE = (
    r"(?i)(?:://[^/:@]*:|password=)([^@&;\s]+)",  # a URL or a connection string
    r'"\s*:\s*"((?:\\.|[^"\\])+)"',  # JSON
    r"(?:^|\s)password\s+(\S+)\s*$",  # .netrc
)
SHORTEST_MASKED_VALUE = 5


def is_secret_file(path: str, tracked: bool = False) -> bool:
    """Tell by its name whether a file, or the file that it is a backup of, is withheld from models.

    Pass `tracked` for a file of a git tree or index, and show such a file only through `mask_file`.
    """
    *folders, name = path.lower().rsplit("/", maxsplit=2)
    name = _BACKUP_SUFFIX.sub("", name)
    if name.endswith(_NOT_SECRET):
        return False
    if _CREDENTIAL_FILE.match(name) or (not tracked and _SOURCE_FILE.match(name)):
        return True
    # A folder named .env is a virtual environment.
    if not folders or not folders[-1].startswith(".") or folders[-1].startswith(".env"):
        return False
    return bool(_CREDENTIAL_FILE.match(f"{folders[-1]}/{name}"))


def is_secret_source(path: str) -> bool:
    """Tell whether a file is withheld while it is untracked, and is source once git tracks it."""
    return is_secret_file(path) and not is_secret_file(path, tracked=True)


def literals_in(text: str) -> set[str]:
    """Return the values in a file that may be source. Its templates and its structure are not among them."""
    found = {text[start:end] for start, end in literals.in_file(text)}
    found |= {form for value in found for form in _forms_of(value)}
    return {value for value in found if len(value) >= SHORTEST_MASKED_VALUE}


def values_in(text: str) -> set[str]:
    """Return the values in a secret file: what follows `=` or `:` on each line, or else the line."""
    values: set[str] = set()
    for line in text.splitlines():
        if line.startswith("-----"):  # a key's BEGIN and END lines stay, to show what was masked
            continue
        setting = re.fullmatch(_SETTING, line)
        value = line
        if setting and setting["value"].strip("="):  # not just the padding of base64
            value = setting["value"]
        values |= _forms_of(value)
    return {value for value in values if len(value) >= SHORTEST_MASKED_VALUE}


def _forms_of(value: str) -> set[str]:
    """Return a value with and without its comment, and the passwords inside it."""
    inner = [found for pattern in _VALUES_INSIDE_A_LINE for found in re.findall(pattern, value)]
    return {form.strip(" \t,\"'") for form in (value, value.partition(" #")[0], *inner)}
