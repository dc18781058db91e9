from copair.workspace import stale_output
from copair.workspace.sync.inventory import FileSelection, scan_project
from tests.workspace.helpers import put


def remove_for(repository, *changed):
    inventory = scan_project(repository.root, FileSelection(for_model=True))
    return stale_output.remove(repository.root, inventory, changed)


def test_a_link_to_itself_among_the_output_is_passed_over(repository):
    put(repository.root, {"app.js": "", "build/app.js": ""})
    (repository.root / "build/loop.js").symlink_to("loop.js")
    assert remove_for(repository, "app.js") == ["build/app.js"]


def test_bytecode_goes_even_if_its_module_is_named_like_a_pattern(repository):
    put(repository.root, {"[id].py": "", "__pycache__/[id].cpython-311.pyc": "", "__pycache__/i.cpython-311.pyc": ""})
    remove_for(repository, "[id].py")
    assert [file.name for file in repository.root.glob("__pycache__/*")] == ["i.cpython-311.pyc"]
