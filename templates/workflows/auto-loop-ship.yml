# Takes an issue to a pull request when a maintainer gives it the label "auto-loop".
# Copy it to .github/workflows/, then set:
#   the variable AUTO_LOOP_PACKAGE  where npm finds Auto Loop: a git URL, or the URL or path of a tarball
#   the secret ANTHROPIC_API_KEY    or OPENAI_API_KEY; another provider's key goes in the step "Ship it"
#   the secret AUTO_LOOP_TOKEN      a token that may write to the repository. Without it the job's own token is used,
#                                   and GitHub starts no workflow for what that pushes, so there is no CI to follow.
# An issue whose author may not write to the repository is refused, whoever labels it.
name: Auto Loop ship

on:
  issues:
    types: [labeled]

permissions:
  contents: write
  pull-requests: write
  issues: read
  checks: read
  statuses: read
  actions: read

jobs:
  ship:
    if: github.event.label.name == 'auto-loop'
    concurrency: auto-loop-issue-${{ github.event.issue.number }}
    runs-on: ubuntu-latest
    timeout-minutes: 330
    env:
      # One of opencode, claude, codex and pi.
      AGENT: opencode
      # What prepares the worktree, and the most dollars to spend on one issue.
      SETUP: npm ci
      MAX_COST: "10"
    steps:
      - name: Refuse a label from someone who may not write
        env:
          GH_TOKEN: ${{ github.token }}
          LABELLER: ${{ github.event.sender.login }}
        run: gh api "repos/$GITHUB_REPOSITORY/collaborators/$LABELLER/permission" --jq .permission | grep -Ex 'admin|write'

      - uses: actions/checkout@v7
        with:
          # The agent runs commands in this job, and must not find the token in git's settings.
          persist-credentials: false
          fetch-depth: 0

      - uses: actions/setup-node@v7
        with:
          node-version: 22

      - name: Install the host and Auto Loop
        env:
          PACKAGE: ${{ vars.AUTO_LOOP_PACKAGE }}
        run: |
          # The versions that Auto Loop is tested with.
          case "$AGENT" in
            opencode) host=opencode-ai@1.19.5 ;;
            claude) host=@anthropic-ai/claude-code@2.1.358 ;;
            codex) host=@openai/codex@0.177.4 ;;
            pi) host=@earendil-works/pi-coding-agent@1.11.0 ;;
          esac
          npm install --global "$host" "${PACKAGE:?Set the repository variable AUTO_LOOP_PACKAGE}"
          git config --global user.name "Auto Loop"
          git config --global user.email "auto-loop@example.invalid"

      - name: Let Codex's sandbox start
        if: env.AGENT == 'codex' && runner.environment == 'github-hosted'
        # It needs a user namespace, which Ubuntu's AppArmor denies.
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Log Codex in
        if: env.AGENT == 'codex'
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: printenv OPENAI_API_KEY | codex login --with-api-key

      - name: Ship it
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GH_TOKEN: ${{ secrets.AUTO_LOOP_TOKEN || github.token }}
          ISSUE: ${{ github.event.issue.number }}
        # The time limit leaves room to push a draft before the job's own ends it.
        run: exec auto-loop ship --host "$AGENT" --issue "$ISSUE" --setup "$SETUP" --max-cost "$MAX_COST" --for 3h --auto
