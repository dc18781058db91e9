import json
import random
import string

import pytest

from copair.base.secrets import MASK, StreamMasker, mask

KEY = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hy3Jp5Ds0aGf"
LAYOUTS = [
    '- name: DB_PASSWORD\n  value: "@@"',
    "- name: API_TOKEN\n  value: @@",
    "- value: @@\n  name: API_TOKEN",
    '{"name": "API_KEY", "value": "@@"}',
    '{\n  "name": "API_KEY",\n  "value": "@@"\n}',
    'const jwt = process.env.JWT_SECRET || "@@";',
    "const jwt = process.env.JWT_SECRET\n  ?? '@@';",
    'const apiSecret =\n  "@@";',
    'API_SECRET = (\n    "@@"\n)',
    'API_SECRET = (  # production\n    "@@"\n)',
    'API_SECRET = (\n    "@@"\n    "@@"\n)',
    'API_KEYS = [\n    "@@",\n    "@@",\n]',
    'API_KEYS = {\n    "prod": "@@",\n    "test": "@@",\n}',
    'SECRET_KEY = b"@@"',
    'SECRET_KEY = """\n@@\n"""',
    'SECRET_KEY = os.environ.get("SECRET_KEY", "@@")',
    'token = os.getenv("T") or "@@"',
    'api_key: Optional[str] = Field(default="@@")',
    'password: SecretStr = SecretStr("@@")',
    'parser.add_argument("--token", type=str, default="@@")',
    'client.setApiKey("@@");',
    'client.setApiKey(\n    "@@"\n);',
    'requests.get(url, auth=("admin", "@@"))',
    'req.Header.Set("X-Api-Key", "@@")',
    'var signingKey = []byte("@@")',
    'const apiKey string = "@@"',
    'const API_KEY: &\'static str = "@@";',
    'let secret = String::from("@@");',
    'let secret = r#"@@"#;',
    'static const char api_key[] = "@@";',
    'public string ApiKey { get; set; } = "@@";',
    'func apiKey() string {\n\treturn "@@"\n}',
    '#define API_KEY "@@"',
    "define('AUTH_KEY', '@@');",
    'ENV.fetch("API_TOKEN") { "@@" }',
    'if ("@@".equals(password)) {',
    'if token == "@@":',
    "ENV API_TOKEN @@",
    "ENV A=1 \\\n    API_TOKEN=@@ \\\n    B=2",
    "ARG NPM_TOKEN=@@",
    "API_TOKEN ?= @@",
    "TOKEN=${TOKEN:-@@}",
    'TOKEN="${1:-@@}"',
    "deploy --api-key @@ --fast",
    'curl -H "Authorization: token @@" localhost',
    "curl -H 'X-Api-Key: @@' localhost",
    "curl -u admin:@@ localhost",
    "mysql -u root -p@@ app",
    "GET /v1?api_key=@@&page=2",
    "Server=db;Password=@@;Port=1",
    "spring.datasource.password=${DB_PASSWORD:@@}",
    "password: >-\n  @@",
    "password:\n  @@",
    "api_keys:\n  - @@\n  - @@",
    '<add key="ApiKey" value="@@" />',
    '<string name="api_key">@@</string>',
    "<key>ApiKey</key>\n<string>@@</string>",
    "<password>\n  @@\n</password>",
    'variable "db_password" {\n  type = string\n  description = "For the database"\n  default = "@@"\n}',
    "CREATE USER app IDENTIFIED BY '@@';",
    "ALTER ROLE app WITH PASSWORD '@@';",
    "requirepass @@",
    "PGPASS=@@ psql",
    "args:\n  - --token\n  - @@",
    "- name: DB_PASSWORD\n  # for production\n  value: @@",
    'SECRET = (\n    # Rotate it yearly.\n    "@@"\n)',
    "DB_PASSWORD: !!str @@",
    "Cookie: session=@@",
    "Authorization: Bot @@",
    "docker login -u me -p @@",
    "git clone https://@@@example.com/app",
    "kind: Secret\ndata:\n  first: @@\n  second: @@\ntype: Opaque",
]


def numbered(text):
    return "\n".join(f"+{number}| {line}" for number, line in enumerate(text.split("\n"), 8))


def with_margin(margin):
    return lambda text: margin + text.replace("\n", f"\n{margin}")


FORMS = {
    "plain": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "diff": with_margin("+"),
    "grep": with_margin("app/main.py:12:"),
    "listing": numbered,
    "json": json.dumps,
    "json in json": lambda text: json.dumps(json.dumps(numbered(text))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_value_is_masked_in_every_form_in_which_it_is_sent(layout):
    masked = {name: mask(form(f"first\n{layout}\nlast".replace("@@", KEY))) for name, form in FORMS.items()}
    assert masked == {name: form(f"first\n{layout}\nlast".replace("@@", MASK)) for name, form in FORMS.items()}


@pytest.mark.parametrize("layout", [layout for layout in LAYOUTS if not layout.startswith("- value")])
def test_a_value_is_masked_though_its_lines_arrive_one_by_one(layout):
    shown = []
    masker = StreamMasker([], shown.append)
    for line in layout.replace("@@", KEY).split("\n"):
        masker.add(line)
        masker.flush()
    assert "\n".join(shown) == layout.replace("@@", MASK)


@pytest.mark.parametrize("layout", ["POSTGRES_PASSWORD: @@", "DB_PASS=@@\n", 'password = "@@"', "setPassword('@@')"])
@pytest.mark.parametrize(
    "value", [f"X9!{KEY}", "q7Zk2Lm9", "Xk9#mP2$vL7q", "Tr0ub4dor&3", "a8(Kd;3,x*Qz", "Winter2031!"]
)
def test_a_password_may_be_short_or_hold_symbols(layout, value):
    assert mask(layout.replace("@@", value)) == layout.replace("@@", MASK)


def test_both_values_of_a_changed_line_are_masked():
    assert KEY not in mask(f' - name: API_TOKEN\n-  value: "{KEY}1"\n+  value: "{KEY}2"\n')


@pytest.mark.parametrize(
    ("alphabet", "length", "fewest"),
    [
        (string.ascii_letters + string.digits, 32, 198),
        (string.ascii_letters + string.digits, 12, 180),
        (string.ascii_letters + string.digits + "+/", 40, 198),
        (string.ascii_letters, 32, 190),
        (string.ascii_lowercase + string.digits, 24, 194),
        ("0123456789abcdef", 32, 200),
    ],
)
def test_nearly_all_generated_values_are_recognised(alphabet, length, fewest):
    generator = random.Random(1)
    values = ["".join(generator.choices(alphabet, k=length)) for _ in range(200)]
    assert sum(mask(f'password = "{value}"') == f'password = "{MASK}"' for value in values) >= fewest


@pytest.mark.parametrize(
    "code",
    [
        f'key = name\ncommit = "{KEY}"',
        f'{{"input_tokens": 3, "id": "{KEY}"}}',
        f'"js-tokens": {{\n  "integrity": "{KEY}"\n}}',
        f'author = "{KEY}"',
        "password = b64decode(p1)",
        "password = self.x509Cert.pkcs12Password",
        'key = (\n  "a" +\n).decodeBase64()!!',
        "use argon2::{PasswordHasher, Version::V0x13};",
        'sign(key, &format!("{u_prefix}|{u_b64}"))',
        "masterSecret *tls13.MasterSecret",
        "password: ${DB_PASSWORD_2}",
        'secretName: "tls-v2-prod"',
        'token_expiry = "2031-01-02T03:04:05Z"',
        "kind: Secret\ndata:\n  password: {{ .Values.password | b64enc }}\n",
        "kind: Secret\n---\nkind: ConfigMap\ndata:\n  colour: yellow\n",
    ],
)
def test_what_is_no_secret_stays_though_it_is_near_a_name(code):
    assert mask(code) == code


PIECES = [
    *"\n\r\t\x1b\\\"' =:,[]{}#",
    "password",
    "token",
    "value",
    KEY,
    "a1!",
    "kind: Secret\ndata:\n  ",
    "curl -u a:",
    "://",
    "@",
    "mysql -p",
]


def generated_texts(count):
    generator = random.Random(1)
    return ["".join(generator.choices(PIECES, k=generator.randrange(12))) for _ in range(count)]


def test_json_stays_valid():
    texts = generated_texts(3000)
    for first, second in zip(texts[::2], texts[1::2], strict=True):
        event = {first: 1e16, "token": [1e16, True, 2e16], "text": second, "key": {second: first}, "last": 1}
        for separators in ((",", ":"), (", ", ": ")):
            assert json.loads(mask(json.dumps(event, separators=separators)))["last"] == 1


def test_lines_are_kept():
    for text in generated_texts(3000):
        assert mask(text).count("\n") == text.count("\n")
