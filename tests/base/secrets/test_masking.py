import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copair.base.secrets import StreamMasker, is_secret_file, keys_in, mask, values_in

BODY = "Ab1Cd2Ef3Gh4" * 3
KEYS = [
    *(prefix + BODY for prefix in ("sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "AIza", "xoxb-", "sk_live_")),
    *(prefix + BODY for prefix in ("glrt-", "hvs.", "dckr_pat_", "xapp-1-", "ya29.", "pscale_pw_")),
    "dop_v1_" + "a1" * 32,
    "sha256~" + (BODY * 2)[:43],
    "AKIA" + "A1B2" * 4,
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]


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


@pytest.mark.parametrize(
    "path", [".env", "a/.env.local", "prod.env.bak", ".env~", ".env_prod", "ID_RSA", "x/.aws/credentials", "tls.key"]
)
def test_a_secret_file_is_known_by_its_name(path):
    assert is_secret_file(path)


@pytest.mark.parametrize("path", [".env.example", "secrets.py", "id_rsa.pub", "env/app.py", ".env/app.cfg"])
def test_a_file_that_only_resembles_a_secret_one_is_not_secret(path):
    assert not is_secret_file(path)


@pytest.mark.parametrize(
    "line",
    [
        *("A=hunter22", "export A='hunter22' # note", "a: hunter22", '  "a": "hunter22",', "hunter22"),
        *('{"a": "hunter22", "b": 1}', "A=postgres://me:hunter22@db/x", "machine a login me password hunter22"),
    ],
)
def test_the_value_on_a_line_of_a_secret_file_is_found(line):
    assert "hunter22" in values_in(line)


@pytest.mark.parametrize(
    ("name", "value", "is_key"),
    [
        ("MY_API_KEY", "x" * 8, True),
        ("MY_API_KEY", "x" * 7, False),
        ("DB_PASSWORD", "x" * 16, True),
        ("DB_PASSWORD", "x" * 15, False),
        ("SIGNING_KEY", "/home/me/keys/signing", False),
        ("GREETING", "x" * 16, False),
    ],
)
def test_a_variable_holds_a_key_only_if_its_name_and_length_say_so(name, value, is_key):
    assert (value in keys_in({name: value})) == is_key


def test_a_private_key_is_masked_though_it_arrives_line_by_line():
    shown = []
    masker = StreamMasker([], shown.append)
    for line in ("-----BEGIN RSA PRIVATE KEY-----", BODY * 2, "-----END RSA PRIVATE KEY-----"):
        masker.add(line)
        masker.flush()
    assert shown == ["-----BEGIN RSA PRIVATE KEY-----", "[masked]", "-----END RSA PRIVATE KEY-----"]


@pytest.mark.parametrize(
    "text",
    [
        "-----BEGIN PRIVATE KEY-----\n{0}\n{0}\n-----END PRIVATE KEY-----\n",
        "12| -----BEGIN EC PRIVATE KEY-----\n13| {0}\n14| {0}\n",
        "$ tail -3 key\n{0}\n{0}\n-----END OPENSSH PRIVATE KEY-----\n",
    ],
)
def test_a_private_key_is_masked_though_either_end_is_cut_off(text):
    assert mask(text.format(BODY * 2)) == text.format("[masked]")
    assert json.loads(mask(json.dumps(text.format(BODY * 2)))) == text.format("[masked]")
