# Copy this to .github/workflows/. It expects dexlathe as a submodule in tools/dexlathe, and dexlathe.toml and
# base.json at the root of the repository.
name: Budgets
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 21
      - run: ./gradlew assembleRelease
      - id: gate
        uses: ./tools/dexlathe/action
        with:
          app: app/build/outputs/apk/release/app-release.apk
          mapping: app/build/outputs/mapping/release/mapping.txt
          baseline: base.json
          # With a device or an emulator, run `dexlathe record` first, and add:
          # captures: captures
      - if: ${{ !cancelled() && steps.gate.outputs.reports != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: gate
          path: ${{ steps.gate.outputs.reports }}
