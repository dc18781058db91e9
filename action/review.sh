#!/usr/bin/env bash
# Reviews the pull request, sets the action's outputs, and exits as `copair review` does.
set -euo pipefail

tools=$RUNNER_TEMP/copair-action
python=$tools/venv/bin/python
copair=$tools/venv/bin/copair
PATH=$tools/node_modules/.bin:$PATH
[[ $AGENTS == *claude* ]] || export COPAIR_CLAUDE=off
[[ $AGENTS == *codex* ]] || export COPAIR_CODEX=off

options=(--pr "$PULL_REQUEST" --json)
if [[ $AGENTS != "claude codex" ]]; then options+=(--by "$AGENTS"); fi
if [[ $POST == true ]]; then options+=(--post); fi
"$python" -I -c 'import os, shlex; print(*(w + "\0" for w in shlex.split(os.environ["ARGS"])), sep="", end="")' >"$tools/args"
while IFS= read -r -d '' word; do options+=("$word"); done <"$tools/args"

# Progress can quote a model, whose words the runner must not take for commands.
resume=$("$python" -I -c 'import secrets; print(secrets.token_hex())')
echo "::stop-commands::$resume"
status=0
{ "$copair" review "${options[@]}" >"$tools/review.json"; } 2>&1 || status=$?
echo "::$resume::"

read -r job verdict < <("$python" -I -c '
import json, sys
review = json.load(sys.stdin)
print(review["job"], (review["result"] or {}).get("verdict", ""))' <"$tools/review.json") || true
if [[ -z $verdict ]]; then
    echo "::error title=copair::The review has no result. The log of this step says why."
    exit $((status == 0 ? 1 : status))
fi

# `jobs show` exits with the review's own code.
"$copair" jobs show "$job" --format sarif >"$tools/review.sarif" || true
if [[ $POST == false ]]; then
    "$copair" jobs show "$job" --format github || true
fi
printf 'verdict=%s\nsarif=%s\n' "$verdict" "$tools/review.sarif" >>"$GITHUB_OUTPUT"
echo "copair's verdict on #$PULL_REQUEST: ${verdict//_/ }." >>"$GITHUB_STEP_SUMMARY"
exit "$status"
