"""Runs each failing fixture and its twin on the real framework, to notice a fix upstream."""

import re
import sys

import pytest

from tests.linter.real_frameworks import PYTHON, needs_frameworks, run
from tests.linter.support import ROOT

FAILING = {
    path.name.removesuffix("_bad.py"): path
    for framework in ("langgraph", "agno", "adk", "openai", "pydanticai", "strands", "wfengine")
    for path in sorted(ROOT.glob(f"fixtures/*/{framework}_*_bad.py"))
}

NEVER_PAUSED = ("paused: False", "paused: True")
PAID_UNASKED = (r"\AEFFECT: money wired", "human approves\nEFFECT: money wired")
NEEDS_IDS = "you must specify the interrupt id"

# A pattern that only the failing program prints, and one that its twin must print.
SYMPTOMS = {
    "langgraph_action_beside_its_approval": ("DEPLOYED\n-- human answers", "human said no"),
    "langgraph_fresh_thread_id_on_resume": ("__interrupt__", "'packed', 'yes'"),
    "langgraph_gather_interrupts_in_node": (
        "'wire', 'answer to delete'",
        "'wire', 'answer to wire'",
    ),
    "langgraph_gather_return_exceptions": NEVER_PAUSED,
    "langgraph_goto_plus_static_edge": ("said no.*DEPLOYED", "said no.*cancelled"),
    "langgraph_hitl_unknown_tool_name": ("paused: False.*DELETED", "paused: True"),
    "langgraph_interrupt_swallowed": NEVER_PAUSED,
    "langgraph_interrupt_without_checkpointer": ("Error: .* without checkpointer", "log: .'yes'"),
    "langgraph_loop_replays_approved_action": ("to ana\n.*to ana", "to ana\n.*to bo"),
    "langgraph_nested_invoke_own_thread_id": NEVER_PAUSED,
    "langgraph_nested_invoke_swallowed": NEVER_PAUSED,
    "langgraph_parallel_interrupts_scalar_resume": (NEEDS_IDS, "'legal', 'yes'"),
    "langgraph_resume_none": ("UnboundLocalError|EmptyInputError", "continued"),
    "langgraph_root_checkpoint_ns": ("globex sees.*acme secret", "globex sees.*globex hello"),
    "langgraph_send_interrupts_scalar_resume": (NEEDS_IDS, "'inv-2', 'yes'"),
    "langgraph_shared_thread_id_concurrent": (
        r"(order-\d) \['(?!\1)",
        r"order-1 \['order-1', 'ok order-1'\]",
    ),
    "langgraph_stateful_subgraph_fanout": (
        r"\('(inv-\d)', '(?!\1)inv",
        "'inv-1', 'inv-1', 'answer to inv-1'",
    ),
    "langgraph_tenacity_retries_interrupt": ("RetryError", "paused: True"),
    "langgraph_toolnode_parallel_interrupts": (
        "close_account got <answer to refund|refund got <answer to close",
        "close_account got <answer to close",
    ),
    "wfengine_arms_share_a_key": ("AWF202 step", "committed"),
    "wfengine_separator_in_key": ("AWF201 step", "committed"),
    "agno_duplicate_step_name": (r"\{'check': '\w+ ok'\}", "price ok.*stock ok"),
    "agno_gate_in_nested_workflow": NEVER_PAUSED,
    "agno_gate_in_parallel": PAID_UNASKED,
    "agno_gate_in_steps": PAID_UNASKED,
    "agno_pause_decorator_overridden": PAID_UNASKED,
    "agno_pause_lost_in_executor": NEVER_PAUSED,
    "agno_tool_gate_in_parallel": ("HITL inside Parallel steps is not supported", "paused: True"),
    "adk_pause_in_agent_tool": ("AgentTool cannot resume", "approves one\nEFFECT: money wired"),
    "adk_pause_swallowed_by_except": ("went on with fallback", "went on with .'confirmed'"),
    "adk_shared_interrupt_id": ("paid small\nEFFECT: paid huge", "waiting for a human: 2"),
    "adk_shared_output_key": (r"state: \{'finding': '\w+ ok'\}", "state: .* ok', .* ok'"),
    "adk_two_pauses_in_parallel": (
        "receipt sent\nwaiting for a human: 1",
        "receipt sent\nwaiting for a human: 0",
    ),
}


def says_so_itself(program):
    """Such a program ends with a line that starts `FAULT:`, and its twin with `OK:`."""
    return "FAULT:" in program.read_text(encoding="utf-8")


def test_every_failing_fixture_has_a_symptom():
    assert SYMPTOMS.keys() == {name for name, path in FAILING.items() if not says_so_itself(path)}


@needs_frameworks
@pytest.mark.parametrize("name", FAILING)
def test_the_fault_is_still_there_and_the_twin_is_free_of_it(name, tmp_path_factory):
    fault, success = SYMPTOMS.get(name, ("FAULT:", "OK:"))
    python = sys.executable if name.startswith("wfengine") else PYTHON
    _, printed = run(FAILING[name], tmp_path_factory.mktemp("failing"), python)
    assert re.search(fault, printed), f"the fault may have been fixed upstream:\n{printed}"

    twin = FAILING[name].with_name(f"{name}_good.py")
    status, printed = run(twin, tmp_path_factory.mktemp("twin"), python)
    assert status == 0, printed
    assert re.search(success, printed)
    assert not re.search(fault, printed)
