"""copair notices that it was started inside a host's sandbox."""


def test_a_job_is_refused_inside_codexs_sandbox(world):
    run = world.run("codex", "sandbox", "-P", ":workspace", "--", "copair", "review", "--json")
    assert (run.code, run.error["kind"]) == (1, "sandboxed")
    assert "outside" in run.error["message"]
