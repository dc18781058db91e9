import pytest

USER = "~/.config/copair/config.toml"


def test_each_layer_beats_the_one_below_and_is_named(world):
    user = world.write(USER, '[review]\nmax_parts = 1\nparallel = 1\nfail_on = "low"\n')
    project = world.write("copair.toml", "[review]\nmax_parts = 2\nparallel = 2\n")
    settings = world.copair("config", "--json", COPAIR_REVIEW_MAX_PARTS="3").json
    assert settings["review.max_parts"] == {"value": 3, "source": "COPAIR_REVIEW_MAX_PARTS"}
    assert settings["review.parallel"] == {"value": 2, "source": str(project)}
    assert settings["review.fail_on"] == {"value": "low", "source": str(user)}
    assert settings["profiles.review.claude.effort"] == {"value": "xhigh", "source": "default"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[review]\nfail_onn = 1", "fail_onn"),
        ("[review]\nmax_parts = 0", "max_parts"),
        ("[review", "TOML"),
        ("review = 1", "review"),
    ],
)
def test_a_mistake_is_refused_by_name(world, text, named):
    world.write("copair.toml", text)
    run = world.copair("config")
    assert run.code == 2 and named in run.err and "copair.toml" in run.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_windows_saves_them(world, encoding):
    world.write("copair.toml", '[review]\r\nguidance = "déjà"\r\n'.encode(encoding))
    assert world.copair("config", "--json").json["review.guidance"]["value"] == "déjà"


def test_a_variable_cannot_widen_the_fence(world):
    assert (
        world.copair("config", "--json", COPAIR_FENCE_UNRESTRICTED="true").json["fence.unrestricted"]["value"] is False
    )
