from wfengine import Context, Workflow

from . import steps
from .schemas import Batch, Case, Settings


def wants(action: str):
    return lambda ctx: ctx.item.diagnosis.action == action


def outcome(ctx: Context) -> str:
    if handover := ctx.input.get("page"):
        return f"handed to {handover.owner}"
    return ctx.result("route").get("dismiss") or "fixed"


class TriageBuilder:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def repair(self):
        attempt = Workflow("attempt").then(steps.fix).then(steps.check).commit()
        rounds = self.settings.max_fix_rounds

        def settled(ctx: Context) -> bool:
            return ctx.input.healthy or ctx.iteration >= rounds

        return Workflow("repair").do_until(attempt, settled, name="rounds").commit()

    def handle(self):
        def needs_person(ctx: Context) -> bool:
            health = ctx.input.get("repair")
            return ctx.item.diagnosis.action == "page" or (
                health is not None and not health.healthy
            )

        arms = {"fix": self.repair(), "ignore": steps.dismiss}
        return (
            Workflow("handle", input=Case)
            .branch([(wants(action), body) for action, body in arms.items()], name="route")
            .branch([(needs_person, steps.page)], name="escalation")
            .map(outcome, name="outcome")
            .commit()
        )

    def build(self):
        assess = Workflow("assess").then(steps.diagnose).then(steps.open_case).commit()
        builder = Workflow("incident-triage", input=Batch, model=self.settings.model)
        builder.foreach(
            assess,
            items=lambda ctx: ctx.input.alerts,
            concurrency=self.settings.diagnose_concurrency,
            name="cases",
        )
        builder.foreach(
            self.handle(), concurrency=self.settings.remediate_concurrency, name="alerts"
        )
        return builder.then(steps.report).commit()


flow = TriageBuilder(Settings()).build()
