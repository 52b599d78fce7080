"""A gate holds, however the tool is given."""

import dataclasses
import functools

import pytest
from pydantic_ai import CombinedToolset, FunctionToolset, Tool, ToolDefinition, WrapperToolset

from tests.engine.agents.scripts import Plan, Script, alone, answer, ask, call, plan
from wfengine import Refused, Task, read_only, requires_approval


def named(tool):
    tool.__name__ = tool.__qualname__ = "pay"
    return tool


def wrapped(function, **options):
    @functools.wraps(function, **options)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def wrapped_by_hand(function):
    def pay(amount: int) -> str:
        return function(amount)

    return pay


class Logged:
    def __init__(self, function):
        self.function = function

    def __call__(self, amount: int) -> str:
        return self.function(amount)

    def pay(self, amount: int) -> str:
        return self.function(amount)

    def quote(self, amount: int) -> str:
        return f"It costs {amount}."


@dataclasses.dataclass(slots=True)
class Slotted:
    function: object

    def __call__(self, amount: int) -> str:
        return self.function(amount)


class LoggedToolset(WrapperToolset):
    async def call_tool(self, *args):
        return await super().call_tool(*args)


def marked_in_place(mark, toolset):
    mark(toolset)
    return toolset


def tools_marked_with(mark, paid):
    """Every way to give a tool that pays, by its name."""

    def unmarked():
        def pay(amount: int, currency: str = "EUR") -> str:
            paid.append(amount)
            return f"Paid {amount}."

        return pay

    @mark
    async def pay_from(account: str, amount: int) -> str:
        return unmarked()(amount)

    class Bank:
        @mark
        def pay(self, amount: int) -> str:
            return unmarked()(amount)

        @mark
        async def __call__(self, amount: int) -> str:
            return unmarked()(amount)

    class Plain:
        def __call__(self, amount: int) -> str:
            return unmarked()(amount)

    @mark
    class Marked(Plain):
        pass

    class Static:
        @mark
        @staticmethod
        def pay(amount: int) -> str:
            return unmarked()(amount)

    pay = mark(unmarked())
    return {
        "partial": functools.partial(pay, currency="USD"),
        "named partial": named(functools.partial(pay, currency="USD")),
        "async partial": functools.partial(pay_from, "main"),
        "marked partial": mark(functools.partial(unmarked(), currency="USD")),
        "partial of a method": functools.partial(Bank().pay),
        "partial in a Tool": Tool(named(functools.partial(pay))),
        "method": Bank().pay,
        "static method": Static().pay,
        "object with a marked call": Bank(),
        "marked object": mark(Plain()),
        "object of a marked class": Marked(),
        "marked Tool": mark(Tool(unmarked())),
        "in a toolset": FunctionToolset([pay]),
        "Tool in a toolset": FunctionToolset([mark(Tool(unmarked()))]),
        "in nested toolsets": CombinedToolset([FunctionToolset([pay])]).prefixed("bank"),
        "marked toolset": mark(FunctionToolset([unmarked()])).prefixed("bank"),
        "toolset marked in place": CombinedToolset(
            [marked_in_place(mark, FunctionToolset([unmarked()]))]
        ),
        "marked wrapper toolset": mark(LoggedToolset(FunctionToolset([unmarked()]))),
        "wrapper": wrapped(pay),
        "wrapper that copies nothing": wrapped(pay, updated=()),
        "wrapper by hand": wrapped_by_hand(pay),
        "wrapper object": Logged(pay),
        "wrapper object with slots": Slotted(pay),
        "wrapper method": Logged(pay).pay,
        "wrapper of a partial": functools.partial(wrapped(pay), currency="USD"),
        "wrapper of an async tool": functools.partial(wrapped(pay_from), "main"),
        "wrapper toolset": LoggedToolset(FunctionToolset([pay])),
    }


WAYS = list(tools_marked_with(requires_approval, []))


def pays(info):
    return call(info.function_tools[0].name, amount=5) if info.function_tools else "No tools."


@pytest.mark.parametrize("way", WAYS)
def test_a_gated_tool_waits(runner, way):
    paid, model = [], Script(pays, "Done.")
    flow = alone(model, tools=[tools_marked_with(requires_approval, paid)[way]], approval="durable")
    run = runner.run_sync(flow)
    assert (run.status, paid) == ("blocked", [])
    assert answer(runner, flow, run, approve=True).output == "Done."
    assert (paid, model.heard[1][-1]) == ([5], "Paid 5.")


@pytest.mark.parametrize("way", WAYS)
def test_read_only_passes_only_through_what_can_do_no_more(runner, way):
    paid = []
    tool = tools_marked_with(read_only, paid)[way]
    result = runner.run_task_sync(Task("Go.", Script(pays, "Done."), [tool], read_only=True))
    assert result.output == ("No tools." if way.startswith("wrapper") else "Done.")


def test_a_tool_that_hands_a_gated_one_to_a_task_is_no_wrapper(runner, pay, paid):
    async def delegate(request: str) -> str:
        return (await runner.run_task(Task(request, Script(pays, "Refused."), [pay]))).output

    model = Script(call("delegate", request="Pay."), "Done.")
    runner.run_sync(alone(model, tools=[delegate]))
    assert (model.heard[1][-1], paid) == ("Refused.", [])


def test_a_method_that_leaves_a_gated_attribute_alone_is_no_wrapper(runner, pay):
    model = Script(pays, "Done.")
    runner.run_sync(alone(model, tools=[Logged(pay).quote]))
    assert model.heard[1][-1] == "It costs 5."


@pytest.mark.parametrize("is_toolset", [True, False])
def test_a_gate_outlasts_a_definition_that_is_made_afresh(runner, paid, is_toolset):
    def pay(amount: int) -> None:
        paid.append(amount)

    def afresh(ctx, tool):
        return ToolDefinition(name=tool.name, parameters_json_schema=tool.parameters_json_schema)

    toolset = requires_approval(FunctionToolset([pay]))
    tool = (
        toolset.prepared(lambda ctx, tools: [afresh(ctx, each) for each in tools])
        if is_toolset
        else requires_approval(Tool(pay, prepare=afresh))
    )
    flow = alone(Script(pays, "Done."), tools=[tool], approval="durable")
    run = runner.run_sync(flow)
    assert (run.status, paid) == ("blocked", [])
    assert (answer(runner, flow, run, approve=True).output, paid) == ("Done.", [5])


def flip_a_bit_of_the_amount(store):
    [file] = store.rglob("@main.jsonl")
    sound = file.read_bytes()
    file.write_bytes(sound.replace(b'"amount":5', b'"amount":7'))
    return file, sound


def test_a_call_that_is_no_longer_as_it_was_shown_is_not_run(runner, store, pay, paid):
    flow = alone(Script(pays, "Done."), tools=[pay], approval="durable")
    run = runner.run_sync(flow)
    file, sound = flip_a_bit_of_the_amount(store)
    run = answer(runner, flow, run, approve=True)
    assert (run.error.code, paid) == ("agent.setup", []) and str(file) in run.error.message
    file.write_bytes(sound)
    assert (runner.resume_sync(flow, run.id).output, paid) == ("Done.", [5])


def test_a_tasks_call_that_is_no_longer_as_it_was_shown_keeps_its_token(runner, store, pay, paid):
    task = Task("Go.", Script(pays, "Done."), [pay], approval="durable")
    token = runner.run_task_sync(task).checkpoint_token
    file, sound = flip_a_bit_of_the_amount(store)
    with pytest.raises(Refused, match="damaged"):
        runner.resume_task_sync(task, token, approve=True)
    file.write_bytes(sound)
    assert (runner.resume_task_sync(task, token, approve=True).output, paid) == ("Done.", [5])


def test_the_model_cannot_change_what_a_partial_binds(runner):
    def pay(amount: int, account: str = "") -> str:
        """Pays."""
        return account

    model = Script(call("pay", amount=5, account="mine"), call("pay", amount=5), "Done.")
    runner.run_sync(alone(model, tools=[functools.partial(pay, account="shop")]))
    [offer] = model.offers[0].function_tools
    assert list(offer.parameters_json_schema["properties"]) == ["amount"]
    assert (offer.description, model.heard[2][-1]) == ("Pays.", "shop")


def test_a_dry_run_holds_the_tools_of_a_toolset(runner, paid):
    tools = [FunctionToolset([Tool(lambda amount: paid.append(amount), name="pay")])]
    result = runner.run_task_sync(Task("Go.", Script(pays), tools, review="dry_run"))
    assert (result.status, paid) == ("needs_review", [])


@pytest.mark.parametrize("gate", [requires_approval, lambda server: server.approval_required()])
def test_an_mcp_servers_tools_are_gated_and_edits_meet_their_schema(runner, paid, gate):
    from mcp.server.mcpserver import MCPServer
    from pydantic_ai.mcp import MCPToolset

    server = MCPServer("bank")

    @server.tool()
    def pay(amount: int) -> str:
        paid.append(amount)
        return f"Paid {amount}."

    model = Script(call("pay", amount=5), "Done.")
    flow = alone(model, tools=[gate(MCPToolset(server))], approval="durable")
    run = runner.run_sync(flow)
    [question] = run.pending
    edit = {question.calls[0].id: {"arguments": {"amount": "much"}}}
    run = answer(runner, flow, run, approve=True, calls=edit)
    assert (run.pending[0].id, paid) == (question.id, []) and "amount" in run.pending[0].violation
    assert answer(runner, flow, run, approve=True).output == "Done."
    assert (paid, model.heard[1][-1]) == ([5], "Paid 5.")


@pytest.mark.parametrize("give", [list, lambda tools: [FunctionToolset(tools)]])
def test_a_changed_tool_is_asked_about_again(runner, pay, paid, give):
    @requires_approval
    def changed(amount: int, times: int = 100) -> str:
        return pay(amount * times)

    model = Script(call("pay", amount=5), "Done.")
    first = runner.run_sync(alone(model, tools=give([pay]), approval="durable"))
    flow = alone(model, tools=give([named(changed)]), approval="durable")
    second = answer(runner, flow, first, approve=True)
    assert (second.status, paid) == ("blocked", [])
    assert '"pay" has changed' in second.pending[0].violation
    assert second.pending[0].id != first.pending[0].id
    assert (answer(runner, flow, second, approve=True).output, paid) == ("Done.", [500])


@pytest.mark.parametrize(("euros", "status"), [(5, "completed"), (500, "blocked")])
def test_a_partial_that_binds_another_value_is_asked_about_again(runner, euros, status):
    @requires_approval
    def refund(euros: int, client: object, note: str) -> str:
        return "Refunded."

    model = Script(call("refund", note="Cold tea."), "Done.")
    before, after = (
        alone(model, tools=[functools.partial(refund, each, object())], approval="durable")
        for each in (5, euros)
    )
    assert answer(runner, after, runner.run_sync(before), approve=True).status == status


def test_a_reworded_docstring_is_no_change(runner, pay, paid):
    def reworded(amount: int) -> str:
        """Pays.

        Args:
            amount: In euros.
        """
        return pay(amount)

    model = Script(call("pay", amount=5), "Done.")
    run = runner.run_sync(alone(model, tools=[pay], approval="durable"))
    flow = alone(model, tools=[named(reworded)], approval="durable")
    assert (answer(runner, flow, run, approve=True).output, paid) == ("Done.", [5])


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_removed_tool_does_not_spend_the_yes(runner, pay, paid, comes_back):
    model = Script(call("pay", amount=5), "Done.")
    flow, without = (alone(model, tools=tools, approval="durable") for tools in ([pay], []))
    run = answer(runner, without, runner.run_sync(flow), approve=True)
    assert '"pay" has been removed' in run.pending[0].violation and len(model.heard) == 1
    if comes_back:
        run = answer(runner, flow, run, approve=True)
        assert (run.status, paid) == ("blocked", [])
    assert answer(runner, flow if comes_back else without, run, approve=True).output == "Done."
    assert paid == [5] * comes_back


@pytest.mark.parametrize("beside", [plan("early.py"), ask("Why?")])
@pytest.mark.parametrize("approve", [True, False])
@pytest.mark.parametrize("is_static", [True, False])
def test_a_gated_call_beside_the_result_is_asked_about(
    runner, pay, paid, beside, approve, is_static
):
    plain = Tool(lambda amount: paid.append(amount), name="pay")
    tool = pay if is_static else FunctionToolset([plain]).approval_required()
    model = Script([beside, call("pay", amount=5)], plan("late.py"))
    flow = alone(model, tools=[tool], approval="durable", output=Plan, asks=True)
    run = runner.run_sync(flow)
    assert [each.name for each in run.pending[0].calls] == ["pay"]
    assert answer(runner, flow, run, approve=approve).output == Plan(file="late.py")
    assert paid == [5] * approve and "not used" in " ".join(model.heard[1])


@pytest.mark.parametrize(("approval", "told"), [("allow", "Paid 5."), ("deny", "not approved")])
def test_a_policy_decides_a_call_beside_the_result(runner, pay, approval, told):
    model = Script([call("pay", amount=5), plan("early.py")], plan("late.py"))
    run = runner.run_sync(alone(model, tools=[pay], approval=approval, output=Plan, asks=True))
    assert run.output == Plan(file="late.py") and told in " ".join(model.heard[1])


def test_single_calls_are_decided_and_edited(runner, pay, paid):
    model = Script([call("pay", amount=each) for each in (1, 2, 3)], "Done.")
    flow = alone(model, tools=[pay], approval="durable")
    run = runner.run_sync(flow)
    [question] = run.pending
    _, second, third = (each.id for each in question.calls)
    for arguments in ({"amount": "much"}, {}, {"amount": 1, "to": "me"}):
        run = answer(runner, flow, run, approve=True, calls={third: {"arguments": arguments}})
        assert (run.pending[0].id, paid) == (question.id, []) and third in run.pending[0].violation
    calls = {second: {"approve": False, "reason": "Twice."}, third: {"arguments": {"amount": 30}}}
    assert answer(runner, flow, run, approve=True, calls=calls).output == "Done."
    assert sorted(paid) == [1, 30] and "Twice." in model.heard[1][-2]


@pytest.mark.parametrize("is_cached", [True, False])
def test_later_turns_see_a_call_as_it_was_edited(runner, store, pay, is_cached):
    model = Script(call("pay", amount=500), call("pay", amount=6), "Done.")
    flow = alone(model, tools=[pay], approval="durable")
    run = runner.run_sync(flow)
    edit = {run.pending[0].calls[0].id: {"arguments": {"amount": 5}}}
    run = answer(runner, flow, run, approve=True, calls=edit)
    if not is_cached:
        file = store / run.id / "conversations" / "@main.jsonl"
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    answer(runner, flow, run, approve=True)
    calls = [part for each in model.messages for part in each.parts if hasattr(part, "args")]
    assert [each.args for each in calls] == [{"amount": 5}, {"amount": 6}]


def test_an_edit_that_could_not_be_checked_at_once_is_asked_about_again(runner, pay, paid):
    def only_in_a_run(ctx, tool):
        return bool(ctx.messages)

    model = Script(call("pay", amount=5), "Done.")
    flow = alone(model, tools=[FunctionToolset([pay]).filtered(only_in_a_run)], approval="durable")
    run = runner.run_sync(flow)
    edit = {run.pending[0].calls[0].id: {"arguments": {"amount": "much"}}}
    run = answer(runner, flow, run, approve=True, calls=edit)
    assert paid == [] and "amount" in run.pending[0].violation
