name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-latest
    env:
      SIGNING_KEY: ${{ secrets.SIGNING_KEY }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: The tag is the plugin's version
        run: 'grep -x "version: ${GITHUB_REF_NAME#v}" plugin.yaml'
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - if: env.SIGNING_KEY != ''
        run: |
          gpg --batch --import <<<"$SIGNING_KEY"
          echo "HELM_VALIDATE_SIGNER=$(gpg --list-secret-keys --with-colons | awk -F: '/^fpr/ {print $10; exit}')" >>"$GITHUB_ENV"
      - uses: goreleaser/goreleaser-action@v6
        with:
          args: release --clean --timeout 3h
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
