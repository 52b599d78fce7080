"""Random histories of answers, cancels, deployments and kills. WFENGINE_SEEDS sets how many."""

import asyncio
import contextlib
import os
import random
from collections import Counter

import pytest
from pydantic import BaseModel
from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from wfengine import AgentStep, Busy, Questionnaire, StaleAnswer, Step, Workflow, requires_approval

SEEDS = int(os.environ.get("WFENGINE_SEEDS", "12"))
ORDERS, TRANSFERS, MOVES = 4, (5, 50, 5000), 14


class Vote(BaseModel):
    ok: bool
    ticket: int
    """Tells which answer an effect came of."""


def transfer_each(messages, info):
    done = len(messages) // 2
    if done == len(TRANSFERS):
        return ModelResponse([TextPart("Done.")])
    return ModelResponse([ToolCallPart("transfer", {"amount": TRANSFERS[done]}, "same")])


class World:
    def __init__(self, seed, backend, cluster):
        self.chance, self.backend, self.cluster = random.Random(seed), backend, cluster
        self.forms = {}
        """Every question that anyone has seen, by id."""
        self.sent = []
        """Each answer's question, and whether it was a yes. Its index is its ticket."""
        self.taken, self.withdrawn = Counter(), set()
        self.refunds, self.transfers = [], []
        self.owed_transfers, self.last_votes = [], {}
        self.is_holding = self.is_held = False
        self.deploy()

    def deploy(self):
        price = self.chance.randrange(1, 1000)

        async def refund(vote: Vote, ctx):
            self.is_held = self.is_holding
            while self.is_holding:
                await asyncio.sleep(0.005)
            if vote.ok:
                self.refunds.append((f"Refund {price} for {ctx.item}?", vote.ticket))

        @requires_approval
        def transfer(amount: int) -> None:
            self.transfers.append(amount)

        form = Questionnaire("vote", output=Vote, show=lambda c: f"Refund {price} for {c.item}?")
        order = Workflow("order").then(form).then(Step("refund", refund)).commit()
        agent = AgentStep("agent", prompt="Go.", tools=[transfer], approval="durable")
        self.flow = (
            Workflow("shop", model=FunctionModel(transfer_each))
            .foreach(order, items=list(range(ORDERS)), concurrency=ORDERS)
            .then(agent)
            .commit()
        )

    def look(self):
        run = self.backend().get(self.run_id)
        for question in run.pending:
            assert self.forms.setdefault(question.id, question).text == question.text
        return run

    async def send(self, question, on_event=None):
        is_yes = self.chance.random() < 0.8
        value = {"ok": is_yes, "ticket": len(self.sent)}
        self.sent.append((question, is_yes and question.id not in self.withdrawn))
        answers = {question.id: {"approve": is_yes} if question.calls else value}
        try:
            await self.backend(on_event=on_event).resume(self.flow, self.run_id, answers)
        except (StaleAnswer, Busy):
            self.sent[value["ticket"]] = question, False
        else:
            self.taken[question.id] += 1
            if is_yes and question.calls:
                self.owed_transfers.append(question.calls[0].arguments["amount"])

    async def answer(self, question):
        await self.send(question)

    async def answer_late(self, _):
        await self.send(self.chance.choice(list(self.forms.values())))

    async def double_click(self, question):
        await self.send(question)
        await self.send(question)

    async def race(self, question):
        await asyncio.gather(self.send(question), self.send(question))

    async def cancel(self, question):
        self.withdrawn.update(each.id for each in self.backend().cancel(self.run_id).pending)
        await self.send(question)

    async def redeploy(self, question):
        self.deploy()
        await self.send(question)

    async def kill(self, question):
        """Between an answer and its effect, and what starts next may be a new deployment."""
        self.is_holding, self.is_held = True, False
        sending = asyncio.ensure_future(self.send(question))
        while not (self.is_held or sending.done()):
            await asyncio.sleep(0.005)
        if self.chance.random() < 0.5:
            self.deploy()
        if self.cluster:
            self.cluster.stop_worker()
            if self.is_held and self.chance.random() < 0.5:
                await self.cluster.client.get_workflow_handle(self.run_id).terminate()
            self.is_holding = False
            self.cluster.serve(self.flow)
        else:
            sending.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await sending
        self.is_holding = False

    async def kill_at_an_event(self, question):
        """On Temporal this is the death of the sender alone."""
        left = iter(range(self.chance.randrange(4)))

        def count_down(event):
            if next(left, None) is None:
                raise InterruptedError

        with contextlib.suppress(InterruptedError):
            await self.send(question, count_down)

    async def live(self):
        self.run_id = (await self.backend().run(self.flow)).id
        kinds = [self.answer_late, self.double_click, self.race, self.cancel]
        kinds += [self.redeploy, self.kill, self.kill_at_an_event]
        moves = [*kinds, *self.chance.choices(kinds, k=MOVES - len(kinds))]
        self.chance.shuffle(moves)
        while (run := self.look()).status != "completed":
            if run.status == "blocked":
                await (moves.pop() if moves else self.answer)(self.chance.choice(run.pending))
            else:
                with contextlib.suppress(Busy):
                    await self.backend().resume(self.flow, self.run_id)
        async for event in self.backend().events(self.run_id):
            if event.kind == "answered" and "ticket" in event.data["answer"]:
                self.last_votes[event.path] = event.data["answer"]

    def check(self):
        owed_refunds = {vote["ticket"] for vote in self.last_votes.values() if vote["ok"]}
        assert len(self.last_votes) == ORDERS
        assert owed_refunds == {ticket for _, ticket in self.refunds}
        assert set(self.owed_transfers) <= set(self.transfers)
        assert set(self.taken.values()) <= {1} and self.withdrawn.isdisjoint(self.taken)
        for effect, ticket in self.refunds:
            question, is_yes = self.sent[ticket]
            assert is_yes and question.text == effect
        orders = [effect.split()[-1] for effect, _ in self.refunds]
        approved = [each.calls[0].arguments for each, is_yes in self.sent if is_yes and each.calls]
        assert all({"amount": amount} in approved for amount in self.transfers)
        assert len(set(self.transfers)) == len(self.transfers)
        assert len(set(orders)) == len(orders) and (orders or self.transfers)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_effect_matches_one_answer_that_showed_it(local, seed):
    world = World(seed, local, None)
    asyncio.run(world.live())
    world.check()


@pytest.mark.parametrize("seed", range(max(SEEDS // 12, 1)))
def test_the_same_holds_on_temporal(cluster, seed):
    world = World(seed, cluster.backend, cluster)
    asyncio.run(world.live())
    world.check()
