import os

import pytest

USER = "~/.config/copair/config.toml"


def test_each_layer_beats_the_one_below_and_is_named(world):
    del world.env["COPAIR_LIMITS_RETRY_SECONDS"]
    user = world.write(USER, '[review]\nmax_parts = 1\nparallel = 1\nfail_on = "low"\n')
    project = world.write("copair.toml", "[review]\nmax_parts = 2\nparallel = 2\n")
    settings = world.copair("config", "--json", COPAIR_REVIEW_MAX_PARTS="3").json
    assert settings["review.max_parts"] == {"value": 3, "source": "COPAIR_REVIEW_MAX_PARTS"}
    assert settings["review.parallel"] == {"value": 2, "source": str(project)}
    assert settings["review.fail_on"] == {"value": "low", "source": str(user)}
    assert settings["profiles.review.claude.effort"] == {"value": "xhigh", "source": "default"}
    assert world.copair("config").out.endswith(f"# {project}\nreview.max_parts = 2\nreview.parallel = 2\n")


def test_xdg_config_home_moves_your_file_unless_it_is_empty_or_relative(world):
    usual = world.write(USER, "review.parallel = 1")
    moved = world.write("~/moved/copair/config.toml", "review.parallel = 2")
    for folder, file in ((str(world.home / "moved"), moved), ("", usual), ("../moved", usual)):
        assert world.copair("config", "--json", XDG_CONFIG_HOME=folder).json["review.parallel"]["source"] == str(file)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[review]\nfail_onn = 1", "no setting review.fail_onn. Did you mean review.fail_on?"),
        ("[review]\nfail_on = 'major'", "review.fail_on takes one of critical, high"),
        ("[review]\nmax_parts = 0", "review.max_parts takes a whole number >= 1"),
        ("[limits]\nturn_seconds = inf", "limits.turn_seconds"),
        ("[review", "TOML"),
        pytest.param("a." * 2000 + "a = 1", "nested", id="deep"),
        pytest.param(bytes(range(32)) * 9, "not text", id="binary"),
    ],
)
def test_a_mistake_is_refused_by_name(world, text, named):
    world.write("copair.toml", text)
    run = world.copair("config")
    assert run.code == 2
    assert named in run.err
    assert "copair.toml" in run.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_are_read_in_the_encodings_that_windows_saves(world, encoding):
    world.write("copair.toml", '[review]\r\nguidance = "déjà"\r\n'.encode(encoding))
    assert world.copair("config", "--json").json["review.guidance"]["value"] == "déjà"


def test_an_endless_or_huge_file_is_refused_at_once(world):
    os.mkfifo(world.path("~/pipe"))
    world.write("~/huge", " " * 1_000_001)
    world.write(USER, "[lenses]\npipe.prompt = '~/pipe'\nhuge.prompt = '~/huge'\n")
    for args, cause in [
        (["--mcp-config", "/dev/zero"], "not a regular file"),
        (["--files", "/dev/zero"], "device"),
        (["--lens", "pipe"], "not a regular file"),
        (["--lens", "huge"], "1,000,000 bytes"),
    ]:
        assert cause in world.review(*args).error["message"]


def test_an_oversized_file_in_the_base_is_reported(world):
    world.commit({"AGENTS.md": "x\n" * 600_000})
    assert "AGENTS.md" in world.review("--dry-run").result["notices"][0]
    world.commit({"copair.toml": "#\n" * 2_600_000})
    assert "1,000,000 bytes" in world.review("--dry-run").error["message"]


def test_a_variable_replaces_a_list_unless_only_your_own_file_may_set_it(world):
    world.write("copair.toml", 'review.exclude = ["old/"]')
    variables = {"COPAIR_REVIEW_EXCLUDE": '["a,b/", "*.é"]', "COPAIR_BUILD_RISKY": "[]"}
    settings = world.copair("config", "--json", **variables, COPAIR_FENCE_ALLOW='["sh"]').json
    assert settings["review.exclude"] == {"value": ["a,b/", "*.é"], "source": "COPAIR_REVIEW_EXCLUDE"}
    assert settings["build.risky"]["value"] == []
    assert settings["fence.allow"]["value"] == []


@pytest.mark.parametrize("text", ["docs/", "[1]", '["\udcff"]'])
def test_a_variable_that_is_not_a_list_of_strings_is_refused(world, text):
    assert "COPAIR_REVIEW_EXCLUDE takes a list" in world.copair("config", COPAIR_REVIEW_EXCLUDE=text).err


def test_a_variable_cannot_widen_the_fence(world):
    settings = world.copair("config", "--json", COPAIR_FENCE_UNRESTRICTED="true").json
    assert settings["fence.unrestricted"]["value"] is False


def test_a_repository_and_a_variable_can_only_lower_a_budget(world):
    user = world.write(USER, "[budget]\ntokens = 100\nusd = 5\ndaily_usd = 9\n")
    project = world.write("copair.toml", "[budget]\ntokens = 200\nusd = 4\ndaily_tokens = 7\ndeep_usd = 99\n")
    settings = world.copair("config", "--json", COPAIR_BUDGET_USD="4.5", COPAIR_BUDGET_DAILY_USD="null").json
    assert settings["budget.tokens"] == {"value": 100, "source": str(user)}
    assert settings["budget.usd"] == {"value": 4, "source": str(project)}
    assert settings["budget.daily_tokens"]["value"] == 7
    assert settings["budget.daily_usd"]["value"] == 9
    assert settings["budget.deep_usd"] == {"value": 25, "source": "default"}


def test_only_your_own_file_sets_a_notifier(world):
    assert world.copair("config", "--json", COPAIR_NOTIFY_COMMAND="true").json["notify.command"]["value"] == ""
    world.write("copair.toml", "notify.command = 'true'")
    assert "may not set notify.command" in world.copair("config").err
