name: dexlathe gate
description: Pass or fail a pull request by an Android app's size, calls, allocations and time
inputs:
  app:
    description: The app as it is shipped. Without it, size budgets are skipped
  captures:
    description: Captures or folders of them, one on each line. Without them, performance budgets are skipped
  baseline:
    description: What `dexlathe baseline` wrote
    required: true
  config:
    description: The file of budgets
    default: dexlathe.toml
  mapping:
    description: The app's R8 mapping
  symbols:
    description: The captures' symbol file, unless it lies among them
  comment:
    description: Whether to keep the result in a comment on the pull request. It needs `pull-requests` write access
    default: "true"
  inconclusive:
    description: What an inconclusive result does to the step, `fail` or `warn`
    default: fail
  token:
    description: The token with which to comment
    default: ${{ github.token }}
outputs:
  outcome:
    description: "`passed`, `failed`, `inconclusive` or `error`"
    value: ${{ steps.gate.outputs.outcome }}
  reports:
    description: A folder with gate.md, gate.xml (JUnit) and gate.json
    value: ${{ steps.gate.outputs.reports }}
runs:
  using: composite
  steps:
    - id: build
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" key'
    - if: steps.build.outputs.key != ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/dexlathe
        key: ${{ steps.build.outputs.key }}
    - if: steps.build.outputs.key != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install"'
    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/gate"'
      env:
        INPUT_APP: ${{ inputs.app }}
        INPUT_CAPTURES: ${{ inputs.captures }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_MAPPING: ${{ inputs.mapping }}
        INPUT_SYMBOLS: ${{ inputs.symbols }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_INCONCLUSIVE: ${{ inputs.inconclusive }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
