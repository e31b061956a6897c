# Copy this to .github/workflows/ratchet-gate.yml, and fill in the two values under env.
name: ratchet
on: pull_request
permissions:
  contents: read
env:
  RATCHET_REPOSITORY: "" # the URL of a git repository with ratchet's source
  RATCHET_COMMIT: "" # the full id of the commit to build
jobs:
  ratchet-gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v7
        with:
          go-version: stable
          cache: false
      - name: Build ratchet
        run: |
          git clone --quiet "${RATCHET_REPOSITORY:?fill it in at the top of the workflow}" "$RUNNER_TEMP/ratchet"
          cd "$RUNNER_TEMP/ratchet"
          git checkout --quiet --detach "${RATCHET_COMMIT:?fill it in at the top of the workflow}"
          CGO_ENABLED=0 go build -o "$RUNNER_TEMP/bin/" ./cmd/ratchet
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install what your checks need here.
      - name: Run the gate
        run: |
          "$RUNNER_TEMP/bin/ratchet" gate --base "refs/remotes/origin/$GITHUB_BASE_REF"
