"""A scratch home and an environment in which the real CLIs know of no service but the stand-in."""

from pathlib import Path

DUMMY_KEY = "standin-dummy-key"

CODEX_CONFIG = """\
model_provider = "standin"
analytics.enabled = false

[model_providers.standin]
name = "standin"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "STANDIN_API_KEY"
"""


def isolated_environment(home: Path, url: str, path: str) -> dict[str, str]:
    """Set up `home` and return an environment that is built from nothing, so that no sign-in is inherited.

    Codex needs `home` to be outside the temporary folder.
    """
    (home / ".codex").mkdir(parents=True, exist_ok=True)
    (home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=url))
    proxies = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": "127.0.0.1"}
    return {
        "HOME": str(home),
        "PATH": path,
        "LANG": "C.UTF-8",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "STANDIN_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        **proxies,
        **{name.upper(): value for name, value in proxies.items()},
    }
