"""The lessons of the Learn page."""

from fastapi import APIRouter

from descentlab.content.lessons import lessons
from descentlab.jobs.errors import NotFound
from descentlab.server.responses import Json

router = APIRouter(prefix="/api/lessons", tags=["lessons"])


@router.get("")
def list_lessons() -> Json:
    """Each lesson's name, title and summary, in teaching order."""
    return Json([lesson.outline() for lesson in lessons().values()])


@router.get("/{name}")
def get_lesson(name: str) -> Json:
    """A lesson's text, controls and panels, and the specs to submit for each choice."""
    if name not in lessons():
        raise NotFound(f"There is no such lesson. Choose from {', '.join(lessons())}.")
    return Json(lessons()[name].for_page())
