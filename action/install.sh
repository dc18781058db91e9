#!/usr/bin/env bash
# Installs copair from the action's own files, and the agents, in a folder of their own. On Linux, sets up the sandbox.
set -euo pipefail

as_root() {
    if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi
}

apt_install() {
    as_root apt-get update -qq
    as_root apt-get install -y -qq --no-install-recommends "$@"
}

has_sandbox() {
    bwrap --unshare-all --ro-bind / / true
}

# Outside the checkout, no file of the pull request's can configure pip or npm.
tools=$RUNNER_TEMP/copair-action
mkdir -p "$tools"
cd "$tools"

"$PYTHON" -m venv venv
venv/bin/python -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

packages=()
if [[ $AGENTS == *claude* ]]; then packages+=("@anthropic-ai/claude-code@$CLAUDE_RELEASE"); fi
if [[ $AGENTS == *codex* ]]; then packages+=("@openai/codex@$CODEX_RELEASE"); fi
npm install --prefix "$tools" --no-audit --no-fund "${packages[@]}"

[[ $RUNNER_OS == Linux ]] || exit 0
command -v bwrap >/dev/null || apt_install bubblewrap
if ! has_sandbox 2>/dev/null && [[ $(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]]; then
    # Ubuntu 24.04 restricts user namespaces. Its own profile allows them for bubblewrap alone.
    apt_install apparmor-profiles
    as_root apparmor_parser -r /usr/share/apparmor/extra-profiles/bwrap-userns-restrict
fi
has_sandbox || echo "::warning title=copair::bubblewrap cannot start on this runner, so copair cannot run the code."
