"""`python -m wfengine`."""

from wfengine.cli import main

raise SystemExit(main())
