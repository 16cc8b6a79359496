# Runs one checked loop per line of a list, spread over four jobs, and collects their reports and branches.
# Copy it to .github/workflows/, then set:
#   the variable AUTO_LOOP_PACKAGE  where npm finds Auto Loop: a git URL, or the URL or path of a tarball
#   the secret ANTHROPIC_API_KEY    or OPENAI_API_KEY; another provider's key goes in the step "Run the loops"
# Nothing is pushed. Each job's branches come back as a git bundle:
#   git fetch shard-1.bundle 'refs/heads/*:refs/heads/*'
name: Auto Loop

on:
  workflow_dispatch:
    inputs:
      task:
        description: The task; {item} stands for a line of the list
        required: true
        default: Migrate {item}
      host:
        description: The agent that does the work
        type: choice
        options: [opencode, claude, codex, pi]
      list:
        description: The list, one item a line
        required: true
        default: tasks.txt
      verify:
        description: The command that must pass
        required: true
        default: npm test
      setup:
        description: The command that prepares each worktree
        required: true
        default: npm ci
      max-cost:
        description: The most dollars that each of the jobs may spend
        required: true
        default: "5"

permissions:
  contents: read

jobs:
  loop:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
      AGENT: ${{ inputs.host }}
    steps:
      - uses: actions/checkout@v7
        with:
          # The agent runs commands in this job, and has no need of the token.
          persist-credentials: false
          submodules: recursive
          lfs: true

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
          mkdir "$RUNNER_TEMP/results"

      - name: Let Codex's sandbox start
        if: inputs.host == 'codex' && runner.environment == 'github-hosted'
        # It needs a user namespace, which Ubuntu's AppArmor denies.
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Log Codex in
        if: inputs.host == 'codex'
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: printenv OPENAI_API_KEY | codex login --with-api-key

      - name: Run the loops
        # Shorter than the job, so that the steps below still save what is done.
        timeout-minutes: 300
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          TASK: ${{ inputs.task }}
          LIST: ${{ inputs.list }}
          VERIFY: ${{ inputs.verify }}
          SETUP: ${{ inputs.setup }}
          MAX_COST: ${{ inputs.max-cost }}
        run: |
          exec auto-loop run --host "$AGENT" --each "$LIST" --shard "$SHARD/$SHARDS" --parallel 2 \
            --setup "$SETUP" --verify "$VERIFY" --max-cost "$MAX_COST" --auto \
            --report "$RUNNER_TEMP/results/shard-$SHARD.md" -- "$TASK"

      - name: Bundle the branches
        if: always()
        run: |
          if [ -n "$(git rev-list --max-count=1 --branches='auto-loop/*' --not HEAD)" ]; then
            git bundle create "$RUNNER_TEMP/results/shard-$SHARD.bundle" --branches='auto-loop/*' --not HEAD
          fi

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/results

  collect:
    needs: loop
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: results
          merge-multiple: true

      - name: Join the reports
        run: cat results/shard-*.md > results/report.md

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: auto-loop
          path: results
