name: wflint
description: Find lost pauses and unapproved actions in Python agent workflows.
branding:
  icon: pause-circle
  color: blue
inputs:
  args:
    description: Paths and options for `wflint check`, separated by spaces.
    default: ""
  working-directory:
    description: The folder in which to run it.
    default: .
  python-version:
    description: The Python that runs wflint. Your project's own is not touched.
    default: "3.13"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs arrive through the environment, so that no text of theirs is run by the shell.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ARGS: ${{ inputs.args }}
      run: |
        set -f
        pipx run --python "$PYTHON" --spec "$GITHUB_ACTION_PATH" wflint check --format github $ARGS
