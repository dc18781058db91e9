import pytest

from copair.sandbox.defaults import safe_variables


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "x") for name in ("GH_TOKEN", "db_password", "AWS_SECRET_ACCESS_KEY", "SENTRY_DSN", "SSH_AUTH_SOCK")),
        ("A", "redis://:hunter22@cache"),
        ("A", "host=db password=x"),
        ("A", "ghp_" + "a" * 36),
        ("A", "9f86d081884c7d659a2feaa0c55ad015"),
    ],
)
def test_a_variable_whose_name_or_value_looks_secret_is_dropped(name, value):
    assert safe_variables({name: value}) == {}


def test_ordinary_variables_are_kept():
    given = {"PATH": "/a1B2/bin:/usr/bin", "CFLAGS": "-O2", "URL": "http://db:5432/x", "TARGET": "x86_64-linux-gnu"}
    assert safe_variables(given) == given
