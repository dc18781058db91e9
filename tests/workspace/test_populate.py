"""A workspace that waited while its project moved."""

from msgspec.structs import replace

from tests.workspace.helpers import Repository


def test_a_nested_repository_and_a_lent_folder_find_the_project_again(repository):
    nested = Repository(repository.root / "tool", {"main.c": "int x;\n"})
    writer = repository.start_job()
    workspace = writer.workspace
    (workspace.root / "tool/.git/objects/info/alternates").write_text("/old/place/tool/.git/objects\n")
    (workspace.root / "data").symlink_to("/old/place/data")
    workspace.save_contents(replace(workspace.contents, lent=["data"]))
    with writer.workspaces:
        pass
    assert nested.git("show", "HEAD:main.c", cwd=workspace.root / "tool") == "int x;"
    assert (workspace.root / "data").readlink() == repository.root / "data"
