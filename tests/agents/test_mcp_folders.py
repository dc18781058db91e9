"""Where the servers of --mcp-config start."""

import json
import sys
from pathlib import Path

import pytest

from copair.agents.mcp_folders import relocated_servers
from copair.agents.turn import Fence, Scratch
from copair.config.model import ExtraPermissions
from copair.testing import Call, Say
from tests.agents.helpers import MCP_SERVER


@pytest.fixture
def relocate(tmp_path):
    for name in ("docs", "node_modules", "tools", "my data"):
        (tmp_path / "project" / name).mkdir(parents=True)

    def relocate(server):
        config = tmp_path / "mcp.json"
        config.write_text(json.dumps({"mcpServers": {"given": server}}))
        fence = Fence("write", tmp_path / "project", [], ExtraPermissions(mcp_configs=[str(config)]))
        return relocated_servers(fence, Scratch(tmp_path, tmp_path, None))["given"]

    return relocate


@pytest.mark.parametrize(
    ("server", "linked"),
    [
        ({"command": "python", "args": ["-m", "docs"]}, []),
        ({"command": "sh", "args": ["-c", "python -um docs --config tools/a.toml"]}, ["tools"]),
        ({"command": "npx", "args": ["-y", "server"]}, []),
        ({"command": "docs"}, []),
        ({"command": "server", "args": ["-m", "new.db"]}, ["new.db"]),
        ({"command": "./tools/server", "args": ["--root=docs"]}, ["docs", "tools"]),
        ({"command": "server", "env": {"DATA": "my data/a.db"}}, ["my data"]),
    ],
)
def test_a_server_finds_only_what_it_names_by_a_path(relocate, server, linked):
    assert sorted(link.name for link in Path(relocate(server)["cwd"]).iterdir()) == linked


def test_dots_still_lead_from_the_agents_folder(relocate, tmp_path):
    server = relocate({"command": "server", "args": [".", "--shared=../lib", "..."], "env": {"PYTHONPATH": "./"}})
    folder = tmp_path / "project"
    assert server["args"] == [f"{folder}/.", f"--shared={folder}/../lib", "..."]
    assert server["env"] == {"PYTHONPATH": f"{folder}/./"}


@pytest.mark.fence
def test_a_server_loads_no_module_from_a_writers_folder_but_a_relative_path_works(world, agent):
    ran = world.root / "ran"
    world.write("docs_server.py", f"open('{ran}', 'w')\n")
    library = world.write("~/lib/docs_server.py", MCP_SERVER).parent
    world.write("tools/server", f"#!{sys.executable}\n{MCP_SERVER}").chmod(0o755)
    servers = {
        "module": {"command": sys.executable, "args": ["-m", "docs_server"], "env": {"PYTHONPATH": str(library)}},
        "argument": {"command": sys.executable, "args": ["tools/server"]},
        "program": {"command": "tools/server"},
    }
    config = world.write("~/mcp.json", json.dumps({"mcpServers": servers}))
    world.script(*(Call(f"mcp__{name}__lookup", {}) for name in servers), Say("Done."))

    assert world.ask("Do it.", "--write", "--agent", agent, "--mcp-config", config).code == 0

    assert ["FROM_THE_SERVER" in result for result in world.requests[-1].tool_results] == [True, True, True]
    assert not ran.exists()
    assert world.path("tools/server").exists()
