"""`python -m wflint`."""

import sys

from wflint.cli import main

if __name__ == "__main__":
    sys.exit(main())
