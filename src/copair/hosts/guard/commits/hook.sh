# Queues the commit that git has just made, and starts copair in the background. `copair guard on --commits` puts
# the values of `python`, `quiet_seconds` and COPAIR_STATE_DIR before this.

[ -z "$COPAIR_JOB$COPAIR_APPROVED" ] || exit 0
set -o noglob -o noclobber # a sandboxed model may have left a link in the queue
IFS='
'
set -- $(git rev-parse --path-format=absolute --git-common-dir --git-dir --show-toplevel HEAD --symbolic-full-name HEAD)
[ $# = 5 ] || exit 0
common_dir=$1 git_dir=$2 root=$3 commit=$4 ref=$5
[ ! -f "$git_dir/rebase-merge/head-name" ] || read -r ref <"$git_dir/rebase-merge/head-name"

# The entry is written before this script returns, since a sandbox ends whatever a command leaves running.
queue=$common_dir/copair/commits
entry=$commit-$$
printf '%s\n' "$commit" "$ref" "$root" "$CLAUDE_CODE_SESSION_ID" "$CODEX_SESSION_ID" >"$queue/.$entry" || exit 0
mv "$queue/.$entry" "$queue/$entry"
rm -f "$queue/.newest"
echo "$entry" >"$queue/.newest"

# Only the last commit of a burst starts Python. GIT_CONFIG_PARAMETERS holds the `git -c` options of this one command.
unset GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_CONFIG_PARAMETERS
later='sleep "$1"; read -r newest <"$2/.newest"; [ "$newest" != "$3" ] || exec "$4" -P -m copair.hosts.guard.commits'
trap '' HUP
$(command -v setsid) sh -c "$later" sh "$quiet_seconds" "$queue" "$entry" "$python" 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- &
