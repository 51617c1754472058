# Builds the command for each system when a version is tagged, and drafts a release with the archives.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-arm64 }
          - { runner: macos-latest, name: macos-arm64 }
          - { runner: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      PACKAGE: dexlathe-${{ github.ref_name }}-${{ matrix.name }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup default 1.100
      - run: cargo install --locked --path cli --root "$PACKAGE" --no-track
      - name: Try it, and add its pages and completions
        run: |
          dexlathe=$PACKAGE/bin/dexlathe
          "$dexlathe" instrument fixtures/app/demo.apk -o traced.apk
          "$dexlathe" verify traced.apk
          "$dexlathe" report fixtures/reports/sample
          "$dexlathe" man -o "$PACKAGE/man/man1"
          mkdir "$PACKAGE/completions"
          for shell in bash zsh fish powershell; do
            "$dexlathe" completions "$shell" >"$PACKAGE/completions/dexlathe.$shell"
          done
          cp README.md CHANGELOG.md LICENSE-* "$PACKAGE"
          tar -czf "$PACKAGE.tar.gz" "$PACKAGE"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: "*.tar.gz"

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag -- *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
