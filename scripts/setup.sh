# Sourced by the other scripts. Moves to the project's root and puts on PATH a virtual environment
# (.venv, or $WFLINT_VENV) in which the requirement $1 is installed, editable.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
venv="${WFLINT_VENV:-$PWD/.venv}"
# A copy of pyproject.toml records what was installed, so that a change to it installs again.
stamp="$venv/installed$1.toml"

if ! cmp -s pyproject.toml "$stamp"; then
    python3 -c 'import sys; sys.version_info >= (3, 11) or sys.exit("wflint needs Python 3.11+")'
    echo "Installing into $venv" >&2
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable "$1"
    cp pyproject.toml "$stamp"
fi
export PATH="$venv/bin:$PATH"
