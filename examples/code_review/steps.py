import subprocess
from pathlib import Path

from wfengine import AgentStep, Context, Questionnaire, Retry, step

from . import settings
from .schemas import Change, Outcome, Review, ReviewRequest, Scope, SignOff


def git(repo: Path, *args: str) -> str:
    return subprocess.check_output(["git", "-C", str(repo), *args], text=True)


@step
def recent_history(request: ReviewRequest) -> str:
    return git(request.repo, "log", "--oneline", "--decorate", "--all", "-20")


choose_scope = AgentStep(
    "scope",
    prompt=lambda ctx: f"Ask which change to review. Recent commits:\n{ctx.input}",
    output=Scope,
    asks=True,
    resumable=settings.LEAD_KEY,
)


@step(name="diff", timeout=30)
def load_diff(scope: Scope, ctx: Context) -> Change:
    revisions = f"{scope.base}...{scope.head}"
    diff = git(ctx.run_input.repo, "diff", "--end-of-options", revisions, "--", *scope.paths)
    return Change(scope=scope, diff=diff)


def make_reviewer(specialty: str, focus: str) -> AgentStep:
    return AgentStep(
        f"review-{specialty}",
        instructions=f"You review code for {focus}. Report nothing else.",
        prompt=lambda ctx: ctx.input.diff,
        input=Change,
        output=Review,
        model=settings.REVIEWER_MODEL,
        retry=Retry(3, backoff=2.0),
        timeout=settings.REVIEW_TIMEOUT,
        optional=True,
    )


def synthesis_prompt(ctx: Context) -> str:
    sections = [
        f"## {name}\n{review.model_dump_json() if review else 'This reviewer failed.'}"
        for name, review in ctx.input.items()
    ]
    return "Merge these reviews and drop duplicates.\n\n" + "\n\n".join(sections)


synthesize = AgentStep(
    "synthesis", prompt=synthesis_prompt, output=Review, resumable=settings.LEAD_KEY
)


def render(ctx: Context) -> str:
    review = ctx.result(synthesize)
    lines = [f"[{f.severity}] {f.file}:{f.line} {f.message}" for f in review.findings]
    return "\n".join([review.summary, *lines])


sign_off = Questionnaire("sign-off", output=SignOff, show=render)


@step
def conclude(answer: SignOff, ctx: Context) -> Outcome:
    return Outcome(review=ctx.result("synthesis"), sign_off=answer)
