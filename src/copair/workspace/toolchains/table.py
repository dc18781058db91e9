"""The table of toolchains. Commands are detected in the order of its rows."""

from copair.workspace.toolchains import compiled, node, python, uv
from copair.workspace.toolchains.model import Detector, ProjectFolder, Toolchain


def _if_present(command: str, *names: str) -> Detector:
    return lambda folder: command if folder.names.intersection(names) else None


def _with_wrapper(program: str, wrapper: str, *names: str) -> Detector:
    """Return a detector of `program test` that prefers the project's own wrapper script."""

    def detect(folder: ProjectFolder) -> str | None:
        if not folder.names.intersection(names):
            return None
        if wrapper in folder.names:
            return f"./{wrapper} test"
        return f"{program} test"

    return detect


TOOLCHAINS = {
    "make": Toolchain(
        build_folders=("build", "build[-_]*", "_build", "out", "obj", "bin", "lib", "dist", "gen", "*generated*"),
        tool_folders=(".deps", ".libs", "autom4te.cache", "*.dSYM"),
        generated=(
            *("*.o", "*.a", "*.d", "*.so", "*.so.*", "*.dylib", "*.lo", "*.la", "*.gen.*", "*[._]generated.*"),
            *("Makefile", "Makefile.in", "configure", "config.h", "config.status", "libtool", "stamp-h1"),
        ),
        generated_from={".in": ("",), ".y": (".c", ".h", ".tab.c", ".tab.h"), ".l": (".c",), ".c": ("",)},
        compiles=("*.[chmsSyl]", "*.cc", "*.[ch]pp", "*.[ch]xx", "*.hh", "*.mm", "*.inc", "*.pyx", "*.pxd", "Makefile"),
        products=("*.a", "*.lo", "*.la"),
        makes_native_code=True,
        reports=("*.log", "*.gcda", "*.gcno", "*.gcov", "*.trs", "a.out", "core", ".cache", ".DS_Store"),
        home_folders=(".asdf", ".tool-versions", ".local/share/mise", ".config/mise/config.toml"),
        test_command=compiled.make_test_command,
    ),
    "node": Toolchain(
        dependency_folders=("node_modules", "bower_components", ".yarn"),
        build_folders=("es", "esm", "cjs", "types", ".output", ".angular"),
        tool_folders=(".next", ".nuxt", ".svelte-kit", ".astro", ".turbo", ".parcel-cache"),
        generated=("*.d.ts", "*.tsbuildinfo", "*.js.map", "*.node", "*.wasm", ".pnp.*", ".nvmrc", ".node-version"),
        generated_from={".ts": (".js",), ".tsx": (".js",), ".coffee": (".js",), ".scss": (".css",)},
        compiles=("*.[jt]s", "*.[cm][jt]s", "*.[jt]sx", "*.vue", "*.svelte", "*.coffee"),
        products=("*.js", "*.[cm]js", "*.tsbuildinfo"),
        reports=("coverage", ".nyc_output", ".eslintcache", "test-results", "playwright-report", "junit.xml"),
        home_folders=(
            *(".npm/_cacache", ".nvm/versions", ".volta", ".bun/bin", ".bun/install/cache", ".yarn/berry/cache"),
            *(".local/share/pnpm/.tools", "Library/pnpm/.tools", ".cache/node/corepack", ".cache/puppeteer"),
            *(".cache/ms-playwright", "Library/Caches/ms-playwright", ".cache/Cypress", "Library/Caches/Cypress"),
        ),
        offline_variables={"npm_config_offline": "true", "npm_config_update_notifier": "false"},
        test_command=node.test_command,
        manifests=("package.json", "pnpm-workspace.yaml"),
        lock_files=tuple(node.LOCK_FILES),
        install_command=node.install_command,
    ),
    "uv": Toolchain(
        home_folders=(".local/share/uv/python", ".local/share/uv/tools"),
        offline_variables={"UV_OFFLINE": "1"},
        prepare_home=uv.prepare_home,
        test_command=python.uv_test_command,
        manifests=("pyproject.toml",),
        lock_files=("uv.lock",),
        install_command=_if_present("uv sync --inexact --no-install-workspace --no-build", "uv.lock"),
    ),
    "poetry": Toolchain(
        home_folders=(".local/share/pypoetry/venv", "Library/Application Support/pypoetry/venv"),
        test_command=python.poetry_test_command,
        manifests=("pyproject.toml",),
        lock_files=("poetry.lock",),
        install_command=_if_present(
            "poetry lock && POETRY_INSTALLER_ONLY_BINARY=:all: poetry install --no-root", "poetry.lock"
        ),
    ),
    "python": Toolchain(
        dependency_folders=("__pypackages__", ".eggs"),
        dependency_marker="pyvenv.cfg",
        tool_folders=("__pycache__", "*.egg-info", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
        generated=("_version.py", "version.py", "*_pb2*.py", "*_pb2.pyi", "*.pyc", ".python-version"),
        generated_from={".pyx": (".c", ".cpp"), ".po": (".mo",)},
        reports=(".coverage", ".coverage.*", "htmlcov", "coverage.xml"),
        not_copied=("*-pytest-*.pyc",),  # pytest 7 would report the checkout's paths
        home_folders=(".pyenv", ".local/lib", ".local/pipx/venvs", ".local/share/pipx", "Library/Python"),
        test_command=python.pytest_command,
        manifests=("requirements*.txt", "setup.py", "setup.cfg", "Pipfile"),
        lock_files=("Pipfile.lock",),
        install_command=python.pip_install_command,
    ),
    "tox": Toolchain(dependency_folders=(".tox", ".nox"), test_command=python.tox_command),
    "conda": Toolchain(dependency_folders=(".pixi",), dependency_marker="conda-meta"),
    "cargo": Toolchain(
        build_folders=("target",),
        build_marker=".rustc_info.json",
        intermediates=r"(^|/)(deps|build|incremental|\.fingerprint)/|^(\.rustc_info\.json|CACHEDIR\.TAG)$",
        rebuilds_by_backdating=True,
        compiles=("*.rs", "Cargo.toml"),
        products=("*.rlib",),
        makes_native_code=True,
        offline_variables={"CARGO_NET_OFFLINE": "true"},
        prepare_home=compiled.prepare_cargo,
        test_command=_if_present("cargo test", "Cargo.toml"),
        manifests=("Cargo.toml",),
        lock_files=("Cargo.lock",),
        install_command=_if_present("cargo fetch", "Cargo.toml"),
    ),
    "go": Toolchain(
        package_folders=("vendor",),
        generated=("*.pb.go", "*_gen.go", "*_string.go", "zz_*.go", "mock_*.go", "*_templ.go", "go.work*"),
        compiles=("*.go", "go.mod"),
        makes_native_code=True,
        offline_variables={"GOPROXY": "off"},
        prepare_home=compiled.prepare_go,
        test_command=_if_present("go test ./...", "go.mod"),
        manifests=("go.mod",),
        lock_files=("go.sum",),
        install_command=_if_present("go mod tidy", "go.mod"),
    ),
    "cmake": Toolchain(
        build_folders=("cmake-build-*",),
        build_marker="CMakeCache.txt",
        intermediates=r"CMakeFiles/[^/]+\.dir/|^\.ninja_(deps|log)$",
        tool_folders=("CMakeFiles",),
        generated=("CMakeCache.txt", "cmake_install.cmake", "CTestTestfile.cmake", "compile_commands.json"),
        test_command=compiled.cmake_test_command,
    ),
    "maven": Toolchain(
        generated=("*.class",),
        compiles=("*.java", "*.kt", "*.scala"),
        products=("*.class", "*.jar"),
        home_folders=(".m2/repository", ".m2/wrapper", ".sdkman/candidates"),
        offline_variables={"MAVEN_ARGS": "--offline"},
        prepare_home=compiled.prepare_maven,
        test_command=_with_wrapper("mvn", "mvnw", "pom.xml"),
        manifests=("pom.xml",),
    ),
    "gradle": Toolchain(
        tool_folders=(".gradle", ".kotlin"),
        prepare_home=compiled.prepare_gradle,
        test_command=_with_wrapper("gradle", "gradlew", "build.gradle", "build.gradle.kts", "settings.gradle.kts"),
        manifests=("build.gradle*",),
    ),
    "ruby": Toolchain(home_folders=(".rbenv", ".gem/ruby"), manifests=("Gemfile",), lock_files=("Gemfile.lock",)),
    "php": Toolchain(manifests=("composer.json",), lock_files=("composer.lock",)),
    ".net": Toolchain(home_folders=(".nuget/packages",), manifests=("*.csproj",)),
    "elixir": Toolchain(package_folders=("deps",), manifests=("mix.exs",)),
    "swift": Toolchain(package_folders=(".build", "Pods"), manifests=("Package.swift",)),
    "husky": Toolchain(build_folders=("_",)),  # its hooks, in .husky/_
}
