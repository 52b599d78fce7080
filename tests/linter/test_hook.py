from tests.linter.hook import commit_all, findings_in, try_hook
from tests.linter.support import write
from tests.linter.test_notebooks import ASK, SET_UP, notebook

FLOW = """\
from steps import clarify
from wfengine import Workflow

flow = Workflow("audit").foreach(clarify, concurrency=3).commit()
"""
STEPS = """\
from not_in_the_hooks_environment import Scope
from wfengine import AgentStep

clarify = AgentStep("clarify", prompt="Go.", output=Scope, asks={})
"""


def test_a_commit_of_a_steps_file_alone_fails_on_the_workflow_that_it_breaks(project, check):
    write(project, {"flow.py": FLOW, "steps.py": STEPS.format(False)})
    assert check().status == 0
    commit_all(project)
    write(project, {"steps.py": STEPS.format(True)})
    write(project, {"demo.ipynb": notebook(SET_UP, ASK)})

    hook = try_hook(project)

    assert hook.returncode == 1, hook.stdout + hook.stderr
    assert findings_in(hook.stdout) == [
        "demo.ipynb:cell 3:4:5: AWF501 `except Exception` stops a pause from getting out,"
        " so nobody is asked",
        'flow.py:4:26: AWF101 step "clarify" asks questions but can overlap with a sibling',
    ], hook.stdout
