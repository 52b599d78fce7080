"""The hosts that run workflows for their users: web frameworks, chat and page apps, and servers.

A host alone makes no file worth reading, so its table is always in use and its packages are not
listed. Only a server is, since the file that starts one may never name a workflow.
"""

PACKAGES = ("granian", "uvicorn")
