import asyncio
from typing import NotRequired, TypedDict

from langgraph.graph import StateGraph


class Brief(TypedDict, total=False):
    town: str


class SurveyState(Brief):
    notes: NotRequired[list]
    rent_data: NotRequired[dict]
    school_data: NotRequired[dict]


class Surveyor:
    async def run(self, state: SurveyState):
        async for event in self.look(state):
            yield event


class RentSurveyor(Surveyor):
    async def look(self, state):
        state.setdefault("notes", []).append("rents")
        yield {"note": ["rents read"], "rent_data": {"median": 700}}


class SchoolSurveyor(Surveyor):
    async def look(self, state):
        state.setdefault("notes", []).append("schools")
        yield {"note": ["schools read"], "school_data": {"count": 3}}


class Survey:
    def __init__(self):
        self.rents = RentSurveyor()
        self.schools = SchoolSurveyor()
        self.workflow = StateGraph(SurveyState)
        self.workflow.add_node("rents", self.rents.run)
        self.workflow.add_node("schools", self.schools.run)
        for name in ["rents", "schools"]:
            self.workflow.add_edge("__start__", name)


print(asyncio.run(Survey().workflow.compile().ainvoke({"town": "Ely"})))
