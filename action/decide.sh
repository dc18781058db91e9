#!/usr/bin/env bash
# Decides whether the action can review, and with which agents. A key that GitHub withholds is a reason to skip.
set -euo pipefail

fail() {
    echo "::error title=copair::$1"
    exit 1
}

skip() {
    echo "::warning title=copair did not review this pull request::$1"
    echo "copair did not review this pull request. $1" >>"$GITHUB_STEP_SUMMARY"
    echo "skipped=$1" >>"$GITHUB_OUTPUT"
    exit 0
}

[[ $PULL_REQUEST =~ ^[0-9]+$ ]] || fail "Run this action on a pull request, or give its number as pull-request."
[[ $POST == true || $POST == false ]] || fail "post must be true or false."

agents=()
if [[ $HAS_CLAUDE_KEY == true ]]; then agents+=(claude); fi
if [[ $HAS_CODEX_KEY == true ]]; then agents+=(codex); fi
if ((${#agents[@]} == 0)); then
    if [[ $GITHUB_ACTOR == "dependabot[bot]" || $AUTHOR == "dependabot[bot]" ]]; then
        skip "Dependabot gets no Actions secrets. Add the key to the repository's Dependabot secrets, under the same name."
    fi
    if [[ $GITHUB_EVENT_NAME == pull_request && $HEAD_REPOSITORY != "$GITHUB_REPOSITORY" ]]; then
        skip "A fork gets no secrets. A maintainer can run: copair review --pr $PULL_REQUEST --post"
    fi
    fail "There is no key. Give anthropic-api-key or openai-api-key, and check that its secret exists."
fi

echo "agents=${agents[*]}" >>"$GITHUB_OUTPUT"
if [[ ! -e $GITHUB_WORKSPACE/.git ]]; then
    echo "checkout=true" >>"$GITHUB_OUTPUT"
fi
