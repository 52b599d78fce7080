from pydantic_ai import FunctionToolset

from tests.engine.agents.scripts import Script, alone, answer, call
from wfengine import requires_approval


def test_a_changed_tool_is_asked_about_again_and_its_call_can_be_edited(cluster):
    paid, model = [], Script(call("pay", amount=5), "Done.")

    def deployed(tool):
        return alone(model, tools=[requires_approval(FunctionToolset([tool]))], approval="durable")

    def pay(amount: int) -> None:
        paid.append(amount)

    first = cluster.backend().run_sync(deployed(pay))

    def pay(amount: int, times: int = 100) -> None:
        paid.append(amount * times)

    flow = deployed(pay)
    run = answer(cluster.backend(), flow, first, approve=True)
    [question] = run.pending
    assert question.id != first.pending[0].id and '"pay" has changed' in question.violation

    def edited(**arguments):
        calls = {question.calls[0].id: {"arguments": arguments}}
        return answer(cluster.backend(), flow, run, approve=True, calls=calls)

    assert (edited(times=1).pending[0].id, paid) == (question.id, [])
    assert (edited(amount=5, times=1).output, paid) == ("Done.", [5])
