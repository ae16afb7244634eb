# Validates the fleet files of a pull request, and posts what merging them would do.
#
# It needs, in the repository's settings:
#   the variable TIDEGATE_PACKAGE  where npm gets Tidegate: the URL of your "npm pack" file
#   the variable TIDEGATE_URL      your server
#   the secret TIDEGATE_TOKEN      a viewer's API token, with which secrets in diffs are masked
name: Fleets

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Tidegate
        run: npm install --global "$TIDEGATE_PACKAGE"
        env:
          TIDEGATE_PACKAGE: ${{ vars.TIDEGATE_PACKAGE }}
      - name: Validate
        run: tidegate validate fleets --strict --github
      - name: Plan
        id: plan
        # A pull request from a fork gets no secrets.
        if: github.event.pull_request.head.repo.full_name == github.repository
        run: tidegate plan fleets --markdown > plan.md
        env:
          TIDEGATE_URL: ${{ vars.TIDEGATE_URL }}
          TIDEGATE_TOKEN: ${{ secrets.TIDEGATE_TOKEN }}
      - name: Post the plan
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        run: |
          cat plan.md >> "$GITHUB_STEP_SUMMARY"
          head -c 65000 plan.md | gh pr comment "$NUMBER" --body-file - --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
