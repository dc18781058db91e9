# Copy this to .github/workflows/, and put copair's repository and commit in `uses`. docs/ci.md has the inputs.
name: copair review

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: copair-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: OWNER/copair@COMMIT
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          args: --timeout 1800
