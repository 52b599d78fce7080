"""Describes agents for `wflint graph`."""

from functools import partial

from wflint.frameworks import agent_outlines
from wflint.frameworks.pydantic_ai.table import FRAMEWORK

describe = partial(agent_outlines.describe, framework=FRAMEWORK)
workflows = partial(agent_outlines.workflows, framework=FRAMEWORK)
