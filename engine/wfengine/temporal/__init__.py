"""Runs the same workflows across machines, with Temporal behind the port. Needs the extra."""

import importlib.util

from wfengine.errors import LostContact, Refused

if importlib.util.find_spec("temporalio") is None:
    raise Refused("this needs Temporal's SDK: install wflint with its extra, as wflint[temporal]")

from wfengine.temporal.runner import TemporalRunner

__all__ = ["LostContact", "TemporalRunner"]
