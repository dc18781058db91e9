"""The pure parts, against plain models of what they should do."""

import json
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import copair
from copair.agents.replies import Reply, schema
from copair.base.secrets import is_secret_file, mask
from copair.base.text import decode
from copair.git.frozen import inert_name, real_name
from copair.git.lines import LineDiffer
from copair.workflows.review.listing import numbered_diff
from copair.workflows.review.quotes import nearest_match

LINES = st.lists(st.text("ab \t", max_size=4), max_size=40)
BODY = "Ab1Cd2Ef3Gh4" * 3
KEYS = [
    *(prefix + BODY for prefix in ("sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "AIza", "xoxb-", "sk_live_")),
    "AKIA" + "A1B2" * 4,
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]


@given(LINES, st.text("ab ", min_size=1, max_size=4).filter(str.strip), st.integers(1, 50))
def test_the_nearest_match_is_the_nearest_of_all(lines, quote, near):
    letters = [(letter, number) for number, line in enumerate(lines, 1) for letter in "".join(line.split())]
    text, wanted = "".join(letter for letter, _ in letters), "".join(quote.split())
    spans = [(letters[i][1], letters[i + len(wanted) - 1][1]) for i in range(len(text)) if text.startswith(wanted, i)]
    found = nearest_match(lines, quote, near)
    if spans:
        assert found in spans and abs(found[0] - near) == min(abs(first - near) for first, _ in spans)
    else:
        assert found is None


@given(LINES, LINES)
def test_a_listing_numbers_its_lines_rightly_and_misses_no_edit(old, new):
    with tempfile.TemporaryDirectory() as folder:
        differ = LineDiffer(Path(folder))
        differ.add(0, old, new)
        rows = [row.partition("| ") for row in numbered_diff(old, new, differ.edits().get(0, [])) if row != "  ..."]
    assert all((old if head[0] == "-" else new)[int(head[1:]) - 1] == text for head, _, text in rows)
    heads = [head for head, _, _ in rows]
    kept_of_old = [line for number, line in enumerate(old, 1) if f"-{number}" not in heads]
    assert kept_of_old == [line for number, line in enumerate(new, 1) if f"+{number}" not in heads]
    assert len(heads) == len(set(heads))


@given(st.text().filter(lambda text: not text.startswith("\ufeff")))
def test_utf_8_is_never_mistaken_for_something_else(text):
    assert decode(text.encode()) == text


@given(st.sampled_from(KEYS), st.sampled_from(["{}", "K={}\n", "a\n{}\nb", "'{}'", "Bearer {}", "\t{}"]))
def test_a_key_is_masked_in_text_and_in_json(key, around):
    assert mask(around.format(key)) == around.format("[masked]")
    assert json.loads(mask(json.dumps(around.format(key)))) == around.format("[masked]")


@pytest.mark.parametrize(
    "text",
    [
        *("postgres://app:{}@db/app", "aws_secret_access_key = {}", "API_TOKEN={}\n", "password: {} # prod"),
        *('API_KEY: str = "{}"', 'apiKey := "{}"', "'api_key' => '{}'", 'environ["API_KEY"] = "{}"'),
        *('"Authorization": "Bearer {}"', "AccountKey={};", "<apiKey>{}</apiKey>", 'SECRET_KEY_BASE = "{}"'),
    ],
)
def test_a_value_is_masked_where_its_place_says_that_it_is_secret(text):
    for value in (BODY, "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "3b18e512dba79e4c8300dd08aeb37f8e"):
        if "/" not in value or "://" not in text:
            assert mask(text.format(value)) == text.format("[masked]")
            assert json.loads(mask(json.dumps(text.format(value)))) == text.format("[masked]")


@pytest.mark.parametrize(
    "code",
    [
        "commit = '3b18e512dba79e4c8300dd08aeb37f8e728b8dad'",
        "class='task-list-item-with-a-long-name-2'",
        "token = read_token_from_the_environment_v2(name)",
        'cache_key = "user_profile_settings_version_2"',
        "key = sha256sum2hex_digest_of_file",
        "token = getApiKeyForUserById",
        "class='sk-fading-circle-Spinner-large'",
        'f"https://{host}:8080?email=a@b"',
        "postgres://app:${PASSWORD}@db/app",
        "if line == '-----BEGIN RSA PRIVATE KEY-----':\n    parse(line)",
    ],
)
def test_ordinary_code_is_not_masked(code):
    assert mask(code) == code


def test_which_files_are_secret():
    assert all(
        map(
            is_secret_file,
            [".env", "a/.env.local", "prod.env.bak", ".env~", ".env_prod", "ID_RSA", "x/.aws/credentials", "tls.key"],
        )
    )
    assert not any(map(is_secret_file, [".env.example", "secrets.py", "id_rsa.pub", "env/app.py", ".env/app.cfg"]))


@given(st.lists(st.sampled_from([".claude", ".claude.inert", "AGENTS.md", "a", "a.inert"]), min_size=1).map("/".join))
def test_an_inert_name_leads_back_to_the_real_one(path):
    assert real_name(inert_name(path)) == path and not {".claude", "AGENTS.md"} & set(inert_name(path).split("/"))


def test_every_reply_schema_is_strict():
    def check(node):
        assert not {"$ref", "default"} & set(node) and ("type" in node or "anyOf" in node)
        if node.get("type") == "object":
            assert node["additionalProperties"] is False and sorted(node["required"]) == sorted(node["properties"])
        for child in (*node.get("properties", {}).values(), *node.get("anyOf", []), *filter(None, [node.get("items")])):
            check(child)

    for module in pkgutil.walk_packages(copair.__path__, "copair."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    assert len(Reply.__subclasses__()) > 3
    for reply in Reply.__subclasses__():
        check(schema(reply))
