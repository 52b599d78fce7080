"""Small workflows that load quickly."""

from pydantic import BaseModel

from wfengine import AgentStep, Questionnaire, Step, Workflow


class Name(BaseModel):
    name: str


greeting = (
    Workflow("greeting")
    .then(Step("open", lambda: "Hello"))
    .then(Questionnaire("who", output=Name))
    .then(Step("greet", lambda answer: f"Hello, {answer.name}"))
    .commit()
)
namesake = Workflow("greeting").then(Step("open", lambda: "Hi")).commit()
modelless = Workflow("modelless").then(AgentStep("agent", prompt="Go.")).commit()
