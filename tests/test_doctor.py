from copair.standin import HttpError, Say
from tests.world import CLIS


def doctor(world, *args, **options):
    run = world.copair("doctor", "--json", *args, **options)
    return run.code, {check["name"]: check for check in run.json["checks"]}


def test_it_says_what_is_billed_and_what_is_missing(world):
    code, checks = doctor(world)
    assert code == 0 and checks["claude sign-in"]["ok"] and checks["codex sandbox"]["ok"] and not world.requests
    assert "ANTHROPIC_API_KEY" in checks["claude billing"]["detail"]
    assert (checks["codex plugin"]["fix"], checks["jev"]["ok"]) == ("`copair install codex`", False)


def test_one_working_agent_is_enough(world):
    del world.env["ANTHROPIC_API_KEY"]
    code, checks = doctor(world)
    assert code == 0 and "claude auth login" in checks["claude sign-in"]["fix"]
    world.uninstall("codex")
    code, checks = doctor(world)
    assert code == 1 and "npm install" in checks["codex"]["detail"]


def test_untrusted_hooks_and_a_stale_plugin_are_shown(world):
    world.copair("install")
    checks = doctor(world)[1]
    assert checks["codex plugin"]["ok"] and checks["claude hook trust"]["ok"]
    assert not checks["codex hook trust"]["ok"] and "stop" in checks["codex hook trust"]["detail"]
    world.write("~/.local/share/copair/marketplace/plugin/skills/ask/SKILL.md", "older")
    assert doctor(world)[1]["codex plugin"]["detail"] == "out of date"


def test_the_probe_passes_on_the_pinned_clis_at_no_cost(world):
    code, checks = doctor(world, "--probe")
    probed = [f"{agent} {step}" for agent in ("claude", "codex") for step in ("resume", "read fence", "write fence")]
    assert code == 0 and all(checks[name]["ok"] for name in probed) and not world.requests, checks


def test_the_probe_fails_when_a_fence_leaks(world):
    fenced, open_wide = 'default_permissions="copair"', 'sandbox_mode="danger-full-access"'
    leaky = f"args = [arg.replace({fenced!r}, {open_wide!r}) for arg in sys.argv]"
    world.program("codex", f"import os, sys\n{leaky}\nos.execv({str((CLIS / 'codex').resolve())!r}, args)")
    code, checks = doctor(world, "--probe", COPAIR_CLAUDE="off")
    assert code == 1 and all("LEAK" in checks[f"codex {kind} fence"]["detail"] for kind in ("read", "write"))


def test_live_makes_one_call_to_each(world):
    world.script(
        lambda request: Say("ready") if request.agent == "claude" else HttpError(400, {"message": "no credit"})
    )
    checks = doctor(world, "--live")[1]
    assert checks["claude live call"]["ok"] and "no credit" in checks["codex live call"]["detail"]
    assert len(world.requests) == 2
