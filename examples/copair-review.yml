# Copy this to .github/workflows/. docs/ci.md says what it needs.
name: copair review

on: pull_request

permissions:
  actions: read
  contents: read
  security-events: write

concurrency:
  group: copair-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the merge base must be there
          persist-credentials: false

      - name: Install copair and Claude Code
        env:
          COPAIR_SOURCE: ${{ vars.COPAIR_SOURCE }}
        run: |
          pipx install "git+${COPAIR_SOURCE:?Set this repository variable to the git URL of copair}"
          npm install --global @anthropic-ai/claude-code

      - name: Review
        id: review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          BASE: origin/${{ github.base_ref }}
        run: |
          status=0
          copair review --by claude --base "$BASE" --timeout 1800 --format sarif >"$RUNNER_TEMP/copair.sarif" || status=$?
          if [ -s "$RUNNER_TEMP/copair.sarif" ]; then
            echo "reported=true" >>"$GITHUB_OUTPUT"
            copair jobs show --format markdown >>"$GITHUB_STEP_SUMMARY" || true
          fi
          exit "$status"

      - name: Upload the findings
        if: ${{ !cancelled() && steps.review.outputs.reported }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/copair.sarif
          category: copair
