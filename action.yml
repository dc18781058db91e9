name: copair review
description: Have Claude Code or Codex review a pull request, and post the findings that copair has checked.

inputs:
  anthropic-api-key:
    description: The key with which Claude Code reviews.
  openai-api-key:
    description: The key with which Codex reviews. With both keys, each agent can check the other's findings.
  github-token:
    description: The token that reads the pull request and posts the review.
    default: ${{ github.token }}
  pull-request:
    description: The number of the pull request.
    default: ${{ github.event.pull_request.number }}
  post:
    description: Whether to post the review. With `false`, the findings are annotations of the run.
    default: "true"
  args:
    description: More options for `copair review`, quoted as in a shell. Nothing in them is expanded.
  claude-version:
    description: The release of Claude Code to install.
    default: latest
  codex-version:
    description: The release of Codex to install.
    default: latest

outputs:
  verdict:
    description: pass, changes_needed, inconclusive or nothing_to_review. Empty if there is no result.
    value: ${{ steps.review.outputs.verdict }}
  sarif:
    description: The path of the review as SARIF. Empty if there is no result.
    value: ${{ steps.review.outputs.sarif }}
  skipped:
    description: Why the pull request was not reviewed. Empty unless it was skipped.
    value: ${{ steps.decide.outputs.skipped }}

runs:
  using: composite
  steps:
    - name: Decide whether to review
      id: decide
      shell: bash
      env:
        HAS_CLAUDE_KEY: ${{ inputs.anthropic-api-key != '' }}
        HAS_CODEX_KEY: ${{ inputs.openai-api-key != '' }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        POST: ${{ inputs.post }}
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
        AUTHOR: ${{ github.event.pull_request.user.login }}
      run: bash "$GITHUB_ACTION_PATH/action/decide.sh"

    - if: steps.decide.outputs.checkout
      uses: actions/checkout@v5
      with:
        token: ${{ inputs.github-token }}
        fetch-depth: 0
        persist-credentials: false

    - id: python
      if: steps.decide.outputs.agents
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install copair, the agents and bubblewrap
      if: steps.decide.outputs.agents
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        AGENTS: ${{ steps.decide.outputs.agents }}
        CLAUDE_RELEASE: ${{ inputs.claude-version }}
        CODEX_RELEASE: ${{ inputs.codex-version }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - name: Review
      id: review
      if: steps.decide.outputs.agents
      shell: bash
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        CODEX_API_KEY: ${{ inputs.openai-api-key }}
        GH_TOKEN: ${{ inputs.github-token }}
        AGENTS: ${{ steps.decide.outputs.agents }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        POST: ${{ inputs.post }}
        ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/review.sh"
