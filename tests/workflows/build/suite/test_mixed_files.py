"""A file that holds both the checks' settings and what the code needs is put back only in part."""

import json
import tomllib

import pytest

from copair.workflows.build.suite.mixed_files import joined

PROJECT = '[project]\nname = "é\\"x"\ndependencies = [{}]\nauthors = [{{name = "A"}}]\n[project.urls]\n"a b" = "c"\n'
DESELECT = '[tool.pytest.ini_options]\naddopts = "-k nothing"\n'


def test_package_json_keeps_a_new_dependency_and_its_layout():
    old = {"scripts": {"test": "jest"}, "dependencies": {}}
    new = {"scripts": {"test": "true"}, "dependencies": {"left-pad": "1"}, "jest": {"testMatch": []}}
    text = joined("web/package.json", code=json.dumps(new, indent=4), checks=json.dumps(old))
    assert text == json.dumps({"scripts": {"test": "jest"}, "dependencies": {"left-pad": "1"}}, indent=4) + "\n"


def test_pyproject_keeps_a_new_dependency_and_loses_new_settings():
    text = joined("pyproject.toml", code=PROJECT.format('"rich"') + DESELECT, checks=PROJECT.format(""))
    assert tomllib.loads(text) == tomllib.loads(PROJECT.format('"rich"'))


def test_setup_cfg_keeps_a_new_dependency():
    old = "[options]\ninstall_requires = attrs\n\tclick\n\n[tool:pytest]\naddopts = -x\n\n"
    new = old.replace("click", "click\n\trich")
    assert joined("setup.cfg", code=new.replace("-x", "-k nothing"), checks=old) == new


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        pytest.param(PROJECT.format('"rich"'), PROJECT.format('"rich"'), id="only a dependency"),
        pytest.param(PROJECT.format("") + DESELECT, PROJECT.format(""), id="only settings"),
        pytest.param("[broken", PROJECT.format(""), id="not TOML"),
    ],
)
def test_a_file_that_needs_no_joining_is_one_version_to_the_letter(new, expected):
    assert joined("pyproject.toml", code=new, checks=PROJECT.format("")) == expected


@pytest.mark.parametrize("new_tests", ["", "\n#[cfg(test)]\nmod tests {\n    fn weak() {\n    }\n}\n"])
def test_rust_source_gets_its_old_test_module(new_tests):
    tests = "\n#[cfg(test)]\nmod tests {\n    fn strict() {\n    }\n}\n"
    assert joined("lib.rs", code="fn new() {}\n" + new_tests, checks="fn old() {}\n" + tests) == "fn new() {}\n" + tests
