"""Front ends on the evaluator: each is a table from qualified name to what that name does."""

from wflint.frameworks.adk import SIGNS as ADK
from wflint.frameworks.agno import SIGNS as AGNO
from wflint.frameworks.langgraph import SIGNS as LANGGRAPH

OTHER_FRAMEWORKS = (*ADK, *AGNO, *LANGGRAPH)
