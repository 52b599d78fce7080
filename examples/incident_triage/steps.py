from wfengine import AgentStep, Context, Questionnaire, Retry, step

from .schemas import Alert, Case, Diagnosis, Handover, Health
from .tools import FIX_TOOLS, READ_TOOLS, kubectl

diagnose = AgentStep(
    "diagnose",
    prompt=lambda ctx: f"Find the cause of this alert on {ctx.item.service}: {ctx.item.summary}",
    input=Alert,
    output=Diagnosis,
    tools=READ_TOOLS,
    retry=Retry(2),
)


@step
def open_case(diagnosis: Diagnosis, ctx: Context) -> Case:
    return Case(alert=ctx.item, diagnosis=diagnosis)


def fix_prompt(ctx: Context) -> str:
    if ctx.iteration == 1:
        return f"Fix {ctx.item.alert.service}. Likely cause: {ctx.item.diagnosis.cause}"
    return f"Still unhealthy: {ctx.input.detail}. Try something else."


fix = AgentStep(
    "fix",
    prompt=fix_prompt,
    tools=FIX_TOOLS,
    approval="durable",
    resumable=lambda ctx: f"fix-{ctx.index}",
    timeout=600,
)


@step(timeout=120)
def check(ctx: Context) -> Health:
    done = kubectl("rollout", "status", f"deployment/{ctx.item.alert.service}", "--timeout=90s")
    return Health(healthy=done.returncode == 0, detail=done.stdout or done.stderr)


@step
def dismiss(case: Case) -> str:
    return f"{case.alert.id} is noise: {case.diagnosis.cause}"


page = Questionnaire(
    "page",
    output=Handover,
    show=lambda ctx: f"Who takes {ctx.item.alert.id}? {ctx.item.diagnosis.cause}",
)


@step
def report(outcomes: list[str], ctx: Context) -> dict[str, str]:
    return {
        alert.id: outcome for alert, outcome in zip(ctx.run_input.alerts, outcomes, strict=True)
    }
