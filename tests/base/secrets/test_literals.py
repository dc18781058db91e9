import pytest

from copair.base.secrets import MASK, is_secret_file, literals_in, mask_file, mask_patch

CHART = """\
{{- if .Values.enabled }}
apiVersion: v1
kind: Secret
metadata:
  name: app-secrets
  labels: {{- include "labels" . | nindent 4 }}
type: Opaque
stringData:
  # Comments stay.
  password: {{ .Values.password | b64enc }}
  {{- if .Values.extra }}
  fallback: {{ .Values.other | default "@@" | quote }}
  {{- end }}
  motto: "@@"
  config: |
    @@

    @@
{{- end }}
"""
WORKFLOW = """\
name: Scan
on: [push]
jobs:
  scan:
    runs-on: ubuntu-latest
    env:
      TOKEN: ${{ secrets.TOKEN }}
      DATABASE: @@
    steps:
      - uses: actions/checkout@3b18e512dba79e4c8300dd08aeb37f8e728b8dad
      - run: PGPASSWORD=@@ ./scan.sh --all
        with:
          password: @@
          path: src
"""
FILES = [
    CHART,
    WORKFLOW,
    "wifi: @@\n# old: @@\nusers:\n  - @@\n  - name: '@@'\n    admin: true\n",
    '{\n  "db": "@@",\n  "list": ["@@", "@@"],\n  "port": 80\n}\n',
    '{"db":"@@","inner":{"word":"@@"}}',
    '[db]\nword = "@@"\nlong = """\n@@\n"""\n',
    'word = "@@"\nmore = <<EOT\n@@\nEOT\n',
    "word: @@\r\nother: @@\r\n",
]


@pytest.mark.parametrize("text", FILES)
def test_the_literals_of_a_file_with_a_secrets_name_are_masked_and_its_structure_stays(text):
    assert mask_file(text.replace("@@", "swordfish"), "a/secrets.yaml") == text.replace("@@", MASK)


@pytest.mark.parametrize("text", FILES)
def test_only_its_literals_are_masked_in_output(text):
    assert literals_in(text.replace("@@", "swordfish")) == {"swordfish"}


def test_a_file_with_an_ordinary_name_keeps_its_words():
    assert mask_file("wifi: swordfish\n", "settings.yaml") == "wifi: swordfish\n"


def test_a_patch_hides_the_literals_only_of_a_file_with_a_secrets_name():
    patch = "diff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}\n@@ -9,2 +9,2 @@{2}\n a: {1}\n-b: {1}\n+c: {1}\n"
    ordinary = patch.format("app.yaml", "swordfish", " z: swordfish")
    secret = patch.format("secrets.yaml", "swordfish", " z: swordfish")
    assert mask_patch(secret + ordinary) == patch.format("secrets.yaml", MASK, "") + ordinary


@pytest.mark.parametrize("path", ["chart/templates/secrets.yaml", ".github/workflows/secrets.yml", "prod.tfvars"])
def test_source_with_a_secrets_name_is_withheld_only_while_it_is_untracked(path):
    assert [is_secret_file(path, tracked) for tracked in (False, True)] == [True, False]


@pytest.mark.parametrize("path", [".env", "tls.key", "credentials.json", ".streamlit/secrets.toml", ".ssh/secrets.yml"])
def test_a_credential_file_is_withheld_though_it_is_tracked(path):
    assert is_secret_file(path, tracked=True)
