name: Verify a submission

on:
  pull_request:
    paths: ["leaderboard/**"]

permissions:
  contents: read

jobs:
  verify:
    # A maintainer's pull request may record reruns, or add a task with its results. The tests verify that board.
    if: ${{ !contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.pull_request.author_association) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - name: Fetch the merged submission, and the commit that it is merged into
        uses: actions/checkout@v4
        with:
          path: submission
          fetch-depth: 2
          persist-credentials: false
      - name: Refuse changes that are not a submission's to make
        working-directory: submission
        run: |
          git diff --exit-code --stat HEAD^1 HEAD -- . \
            ':!leaderboard/models' ':!leaderboard/results' ':!leaderboard/weights' \
            ':!leaderboard/published' ':!leaderboard/README.md' \
            || { echo "::error::Send changes outside the board's cards, results and weights separately."; exit 1; }
          git worktree add ../base HEAD^1
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Verify it with the base branch's code
        run: base/run.sh verify submission/leaderboard --against base/leaderboard
      - name: Show the ranking that it gives
        run: base/run.sh leaderboard show --results submission/leaderboard
