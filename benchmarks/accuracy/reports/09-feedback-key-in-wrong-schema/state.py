from typing import TypedDict


class MenuInput(TypedDict):
    theme: str


class MenuState(TypedDict):
    theme: str
    courses: list[str]


class CourseState(TypedDict):
    course: str
    remarks_on_menu: str
