import posixpath

from copair.workspace.sync.inventory import FileSelection, scan_project
from tests.workspace.helpers import put

PRIVATE = {"out/customers.CSV", "build-notes/2026/plan.md", "bin/prod.sql.gz"}
BUILT = {
    "out/app.js",
    "dist/migrations/001.sql",
    "gen/schema.generated.sql",
    "vendor/modules.txt",
    "vendor/lib/words.csv",
    "build/debug/CMakeCache.txt",
    "build/debug/CMakeFiles/link.txt",
}


def ignored_files_for(repository, selection):
    put(repository.root, {".gitignore": "out\nbuild*\nbin\ndist\ngen\nvendor\n", "migrations/001.sql": ""})
    put(repository.root, dict.fromkeys(PRIVATE | BUILT, ""))
    folders = scan_project(repository.root, selection).folders
    return {posixpath.join(path, name) for path in folders for name in folders[path].entries} & (PRIVATE | BUILT)


def test_a_model_gets_build_output_without_the_documents_and_data_kept_beside_it(repository):
    assert ignored_files_for(repository, FileSelection(for_model=True)) == BUILT


def test_checks_get_the_documents_and_data_too(repository):
    assert ignored_files_for(repository, FileSelection(for_model=False)) == BUILT | PRIVATE


def test_a_model_gets_data_that_was_granted(repository):
    selection = FileSelection(for_model=True, is_granted=lambda path: path == "bin/prod.sql.gz")
    assert ignored_files_for(repository, selection) == BUILT | {"bin/prod.sql.gz"}
