"""The quirks of Make, CMake, Cargo, Go and the JVM's build tools."""

import os
import re
import shlex
import shutil
from pathlib import Path

from copair.base.folders import can_read, find
from copair.workspace.toolchains.model import HomeSetup, ProjectFolder


def make_test_command(folder: ProjectFolder) -> str | None:
    """Return `make test` or `make check`, unless the user builds with CMake. Such a Makefile often runs fewer tests."""
    if _cmake_caches(folder) and (ctest := cmake_test_command(folder)):
        return ctest
    text = next((folder.read(name) for name in ("GNUmakefile", "makefile", "Makefile") if name in folder.names), "")
    targets = {name for names in re.findall(r"(?m)^([\w. -]+?)\s*::?(?!=)", text) for name in names.split()}
    return next((f"make {target}" for target in ("test", "check") if target in targets), None)


def cmake_test_command(folder: ProjectFolder) -> str | None:
    if not re.search(r"(?i)enable_testing\s*\(|include\s*\(\s*CTest", folder.read("CMakeLists.txt")):
        return None
    caches = _cmake_caches(folder)
    if not caches:
        return f"cmake -S . -B build && {_cmake_build_and_test('build')}"
    return _cmake_build_and_test(shlex.quote(caches[-1].parent.name))


def _cmake_caches(folder: ProjectFolder) -> list[Path]:
    """Return the cache file of each build folder, oldest first."""
    return sorted(find(folder.on_disk, "*/CMakeCache.txt"), key=os.path.getmtime)


def _cmake_build_and_test(build: str) -> str:
    return f"cmake --build {build} && ctest --test-dir {build} --output-on-failure --no-tests=error"


def prepare_cargo(setup: HomeSetup) -> None:
    """Keep both homes at their real paths: every dependency is rebuilt if CARGO_HOME moves."""
    cargo = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    if can_read(rustup):
        setup.readable.append(rustup)
        setup.variables["RUSTUP_HOME"] = str(rustup)
    if can_read(cargo):
        setup.readable += [cargo / name for name in ("bin", "registry", "git", "config.toml", "config")]
        setup.variables["CARGO_HOME"] = str(cargo)
    if "CARGO_TARGET_DIR" in os.environ:  # one that outlived a reset would run an earlier tree's code
        setup.variables["CARGO_TARGET_DIR"] = str(setup.home / "target")


def prepare_go(setup: HomeSetup) -> None:
    """Lend the build cache, without which the standard library is compiled for every check."""
    home = Path.home()
    go_path = Path(os.environ.get("GOPATH", "").partition(os.pathsep)[0] or home / "go")
    modules = Path(os.environ.get("GOMODCACHE") or go_path / "pkg/mod")
    if can_read(modules):
        setup.readable.append(modules)
        setup.variables["GOMODCACHE"] = str(modules)
    if any(setup.project.glob("go.mod")) or any(setup.project.glob("*/go.mod")):
        caches = (os.environ.get("GOCACHE"), home / ".cache/go-build", home / "Library/Caches/go-build")
        if cache := next((Path(path) for path in caches if path and can_read(path)), None):
            setup.borrowed["GOCACHE"] = cache


def prepare_maven(setup: HomeSetup) -> None:
    """Name the repository, since Java ignores HOME. The mirrors that filled it are in settings that stay hidden."""
    repository = Path.home() / ".m2/repository"
    if can_read(repository):
        link = setup.home / ".m2/repository"
        options = f"-Dmaven.repo.local={link} -Daether.enhancedLocalRepository.trackingFilename=_untracked"
        setup.readable.append(repository)
        setup.variables["MAVEN_OPTS"] = f"{os.environ.get('MAVEN_OPTS', '')} {options}".strip()


def prepare_gradle(setup: HomeSetup) -> None:
    """Give Gradle a home that it can write to, with the user's distributions and dependencies."""
    real = Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle")
    if not (can_read(real) and any(setup.project.glob("*.gradle*"))):
        return
    private = setup.home / ".gradle"
    setup.readable += [real / "caches", real / "jdks", real / "wrapper"]
    setup.variables |= {"GRADLE_USER_HOME": str(private), "GRADLE_RO_DEP_CACHE": str(real / "caches")}
    for distribution in real.glob("wrapper/dists/*/*"):  # the wrapper takes a lock in each
        own = private / distribution.relative_to(real)
        shutil.copytree(distribution, own, copy_function=os.symlink, ignore=shutil.ignore_patterns("*.lck", "docs"))
    if setup.offline:
        (private / "init.d").mkdir(parents=True, exist_ok=True)
        (private / "init.d/offline.gradle").write_text("gradle.startParameter.offline = true\n")
