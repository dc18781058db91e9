"""Finds the secrets that are known by their form alone: providers' keys, private keys and passwords in addresses."""

import re
import string
from collections.abc import Iterator

from copair.base.secrets.randomness import Span, is_random

# Each format is a literal prefix, which starts a word, and the rest of the key.
KEY_FORMATS = (
    # Anthropic, OpenAI and their imitators
    ("sk-", r"(?:(?:ant|proj|svcacct|admin)-[\w-]{16,}|(?:\w{1,10}-){0,3}[A-Za-z0-9]{20,}[\w-]*)"),
    ("hf_", r"[A-Za-z0-9]{30,}"),  # Hugging Face
    ("api_org_", r"[A-Za-z]{34}\b"),
    ("pplx-", r"[A-Za-z0-9]{40,}"),  # Perplexity
    ("gsk_", r"[A-Za-z0-9]{40,}"),  # Groq
    ("xai-", r"[A-Za-z0-9]{40,}"),
    # Payments and shops
    ("sk_", r"(?:live|test|prod)_\w{16,}"),  # Stripe
    ("rk_", r"(?:live|test|prod)_\w{16,}"),
    ("whsec_", r"\w{24,}"),
    ("sq0", r"(?:atp|csp)-[\w-]{22,}"),  # Square
    ("shp", r"(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),  # Shopify
    ("shippo_", r"(?:live|test)_[0-9a-fA-F]{40}"),
    # Code hosts and package registries
    ("gh", r"[pousr]_[A-Za-z0-9]{30,}"),  # GitHub
    ("github_pat_", r"\w{22,}"),
    ("gl", r"(?:pat|cbt|dt|ffct|ft|imt|agent|oas|ptt|rt|soat)-[\w-]{20,}(?:\.[0-9a-z]{2,9}\b)*"),  # GitLab
    ("GR1348941", r"[\w-]{20,}"),
    ("ATATT3", r"[\w=-]{100,}"),  # Atlassian
    ("npm_", r"[A-Za-z0-9]{36}"),
    ("pypi-AgE", r"[\w-]{30,}"),
    ("rubygems_", r"[0-9a-f]{48}"),
    ("CLOJARS_", r"[A-Za-z0-9]{60}"),
    ("AKCp", r"[A-Za-z0-9]{69}\b"),  # Artifactory
    ("dckr_pat_", r"[\w-]{24,}"),  # Docker Hub
    ("sgp_", r"(?:\w{5,16}_)?[0-9a-fA-F]{40}"),  # Sourcegraph
    ("sq", r"[apu]_[0-9a-f]{40}"),  # SonarQube
    # Clouds
    ("AKIA", r"[0-9A-Z]{16}\b"),  # AWS
    ("ASIA", r"[0-9A-Z]{16}\b"),
    ("ABIA", r"[0-9A-Z]{16}\b"),
    ("ACCA", r"[0-9A-Z]{16}\b"),
    ("ABSK", r"[A-Za-z0-9+/]{100,}=*"),
    ("bedrock-api-key-", r"[A-Za-z0-9+/]{28,}=*"),
    ("AIza", r"[\w-]{30,}"),  # Google
    ("GOCSPX-", r"[\w-]{20,}"),
    ("ya29.", r"[\w.-]{30,}"),
    ("LTAI", r"[A-Za-z0-9]{20}\b"),  # Alibaba
    ("do", r"[opr]_v1_[0-9a-f]{64}"),  # DigitalOcean
    ("HRKU-", r"[\w-]{36,}"),  # Heroku
    ("fo1_", r"[\w-]{43}"),  # Fly.io
    ("fm2_", r"[A-Za-z0-9+/]{100,}=*"),
    ("sha256~", r"[\w-]{43}"),  # OpenShift
    ("dapi", r"[0-9a-f]{32}(?:-\d)?"),  # Databricks
    ("pscale_", r"(?:tkn|oauth|pw)_[\w=.-]{32,}"),  # PlanetScale
    ("pul-", r"[0-9a-f]{40}"),  # Pulumi
    # Stores of secrets
    ("hv", r"[bs]\.(?=[\w-]{0,90}\d)[\w-]{24,}"),  # Vault
    ("dp.", r"(?:pt|st|sa|ct)\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),  # Doppler
    ("ops_eyJ", r"[\w+/-]{100,}=*"),  # 1Password
    ("AGE-SECRET-KEY-1", r"[0-9A-Z]{58}"),
    # Monitoring
    ("glsa_", r"\w{41}"),  # Grafana
    ("glc_", r"[A-Za-z0-9+/]{32,}=*"),
    ("eyJrIjoi", r"[A-Za-z0-9]{70,}=*"),
    ("sntry", r"[su]_[\w+/=]{60,}"),  # Sentry
    ("NR", r"(?:AK|II|JS)-[A-Za-z0-9-]{19,}"),  # New Relic
    ("dt0c01.", r"[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}"),  # Dynatrace
    # Messages and teamwork
    ("xox", r"[abeoprs]-[\w-]{10,}"),  # Slack
    ("xapp-", r"\d-[\w-]{20,}"),
    ("hooks.slack.com/", r"(?:services|workflows|triggers)/[\w/]{20,}"),
    ("discord.com/api/webhooks/", r"\d+/[\w-]{30,}"),
    ("webhook.office.com/webhookb2/", r"[\w@/-]{60,}"),  # Teams
    ("SG.", r"[\w-]{16,}\.[\w-]{16,}"),  # SendGrid
    ("xkeysib-", r"[\w-]{64,}"),  # Brevo
    ("SK", r"[0-9a-fA-F]{32}\b"),  # Twilio
    ("lin_api_", r"[A-Za-z0-9]{40}"),  # Linear
    ("ntn_", r"[A-Za-z0-9]{40,}"),  # Notion
    ("PMAK-", r"[0-9a-f-]{59}"),  # Postman
    ("eyJ", r"(?<![_-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}\.[\w-]{10,}"),  # JSON Web Token
)
# Each of these is a text that is quick to search for, and a pattern whose group is the secret.
_OTHER_FORMATS = (
    ("://", r"""://[^\s/:@"'\\{}]{0,100}:([^\s/@"'\\$<{%][^\s/?#@"'\\]{2,200})@"""),
    ("Q~", r"(?<![\w\\])(\w{3}\dQ~[\w~.-]{31,34})"),  # Microsoft Entra
    (".atlasv1.", r"\.atlasv1\.([\w=-]{60,})"),  # Terraform Cloud
    (":AA", r"\d{8}:(AA[\w-]{33})(?![\w-])"),  # Telegram
    ("://", r"://([A-Za-z0-9]{24,200})@"),
    (" -p ", r"""(?:sshpass|docker login[^\n"]{0,80}?) -p '?([^\s"'\\$<{%][^\s"'\\]{5,200})"""),
    ("curl ", r""" (?:-u ?|--user[ =])\\?["']?[\w.@-]{1,60}:([^\s"'\\$<{%][^\s"'\\]{5,200})"""),
    ("mysql", r"""mysql\w{0,5} [^\n"]{0,120}?(?<= )-p'?([^\s"'\\$<{%][^\s"'\\]{5,200})"""),
)
# A block runs to its closing line or, if that was cut off, for as long as it looks like a key.
_KEY_BODY = r"(?:.{1,80}?[A-Za-z0-9+/=]{40,}+)++"
_KEY_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,20}-----"
_PRIVATE_KEY = rf"(?s)BEGIN {_KEY_LABEL}(?:(?:(?!BEGIN ).){{0,16000}}?-----END|{_KEY_BODY})"
_PRIVATE_KEY_LINE = r"""[A-Za-z0-9+/=]{4,}+(?P<last>(?=(?:\\+[nr]|[\s"',+#|]|\d+\|){0,80}-----END))?"""
_LONGEST_PRIVATE_KEY = 16_000
_FULL_LINE = 40
_SHORT_LINE = 16
_ALPHABET = (string.ascii_letters + string.digits + "_./+=~-").encode()
_KEY_CHARACTERS = bytes.maketrans(_ALPHABET, b"x" * len(_ALPHABET))
_LONG_WORD = re.compile(b"x" * 15 + b"x*")


def find(text: str) -> Iterator[Span]:
    """Yield the span of each secret whose form is known."""
    yield from _provider_keys(text)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    for marker, pattern in _OTHER_FORMATS:
        if marker in text:
            yield from (match.span(1) for match in re.finditer(pattern, text))


def _provider_keys(text: str) -> Iterator[Span]:
    # To search only the long words for each prefix is several times as fast as to search the text.
    shape = text.encode("ascii", "replace").translate(_KEY_CHARACTERS)
    long_words = " ".join([text[word.start() : word.end()] for word in _LONG_WORD.finditer(shape)])
    if not long_words:
        return
    for prefix, rest in KEY_FORMATS:
        if prefix in long_words:
            # In JSON, a word may start after an escaped line break.
            starts_word = rf"(?:(?<![A-Za-z0-9].{{{len(prefix)}}})|(?<=\\[nrt].{{{len(prefix)}}}))"
            yield from map(_after_escape, re.finditer(re.escape(prefix) + starts_word + rest, text))


def _private_keys(text: str) -> Iterator[Span]:
    for start, end in _private_key_blocks(text):
        for line in re.compile(_PRIVATE_KEY_LINE).finditer(text, start, end):
            length = len(line[0])
            if length >= _FULL_LINE or line["last"] is not None or (length >= _SHORT_LINE and is_random(line[0])):
                yield _after_escape(line)


def _private_key_blocks(text: str) -> Iterator[Span]:
    """Yield each PEM block, including one whose first lines were cut off, as by `tail` or in a diff."""
    yield from (block.span() for block in re.finditer(_PRIVATE_KEY, text))
    previous_end = 0
    for closing in re.finditer(rf"-----END(?= {_KEY_LABEL})", text):
        before = text[max(previous_end, closing.start() - _LONGEST_PRIVATE_KEY) : closing.start()]
        if "PRIVATE KEY-----" not in before[20:] and (body := re.match(_KEY_BODY, before[::-1], re.DOTALL)):
            yield closing.start() - body.end(), closing.end()
        previous_end = closing.end()


def _after_escape(key: re.Match[str]) -> Span:
    """Return a key's span. If the match begins inside one of JSON's escapes, that escape is left whole."""
    follows_backslash = key.string.endswith("\\", 0, key.start())
    escape = re.match(r"u[0-9a-fA-F]{4}|[bfnrt/]", key[0])
    if follows_backslash and escape:
        return key.start() + escape.end(), key.end()
    return key.span()
