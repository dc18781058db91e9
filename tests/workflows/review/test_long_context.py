"""--long-context reviews a large change whole where the real CLIs say that the model can hold it."""

import re

ROWS = 12_000  # about 700 KB


def write_rows(world, rows=ROWS):
    world.write("big.py", "".join(f"row_{number:05} = '{number:035}'\n" for number in range(rows)))


def dry_run(world, *args, **env):
    result = world.review("--long-context", "--dry-run", *args, **env).result
    return [prompt["name"] for prompt in result["prompts"]], "\n".join(result["notices"])


def test_a_large_change_reaches_the_model_whole(world, agent):
    write_rows(world)
    model = {"claude": "opus", "codex": "luna"}[agent]
    run = world.review("--long-context", "--max-parts", "1", "--by", agent, "--model", model)
    assert run.code == 0
    assert [request.prompt.count("| row_") for request in world.requests] == [ROWS]
    assert "reviewed whole" in run.result["notices"][0]
    if agent == "codex":  # which would give this model 272,000 tokens
        rollout = next(world.path("~/.codex/sessions").rglob("*.jsonl")).read_text()
        assert int(re.search(r'"model_context_window":(\d+)', rollout)[1]) > 800_000


def test_a_small_or_unknown_window_falls_back_to_parts_and_says_so(world):
    write_rows(world)
    in_parts = ["part-1", "part-2", "part-3", "between-parts"]
    names, notices = dry_run(world, "--by", "claude", CLAUDE_CODE_DISABLE_1M_CONTEXT="1")
    assert names == in_parts
    assert "Claude Code with opus has room for 300 KB" in notices

    names, notices = dry_run(world, "--by", "claude", ANTHROPIC_DEFAULT_OPUS_MODEL="local-model")
    assert names == in_parts
    assert "does not know the context window" in notices

    assert "Set model_context_window" in dry_run(world, "--by", "codex")[1]
    world.configure_codex("model_context_window = 100000")
    refused = world.review("--long-context", "--by", "claude", "--challenge", "--max-parts", "1")
    assert refused.code == 2
    assert "Codex with its configured model has room for 150 KB" in refused.err
    assert not world.requests


def test_codex_is_sent_no_more_than_its_cli_takes(world):
    write_rows(world, 19_000)
    assert "has room for 1,008 KB" in dry_run(world, "--by", "codex", "--model", "sol")[1]
