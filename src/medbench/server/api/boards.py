"""Routes for boards, their questions and their published entries."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from medbench.server import boards, submissions
from medbench.server.api.bodies import BoardDetail, BoardView, Entry
from medbench.server.api.callers import Actor, Server
from medbench.server.quotas import quota_of
from medbench.server.schema import Track

router = APIRouter()


@router.get("/boards")
def list_boards(context: Server, actor: Actor) -> list[BoardView]:
    return [BoardView.model_validate(one) for one in boards.list_boards(context, actor)]


@router.get("/boards/{slug}")
def get_board(context: Server, actor: Actor, slug: str) -> BoardDetail:
    board = boards.get_board(context, actor, slug)
    detail = BoardDetail.model_validate(board)
    detail.quota = quota_of(context, actor, board) if actor else None
    return detail


@router.get("/boards/{slug}/questions")
def download_questions(context: Server, actor: Actor, slug: str) -> FileResponse:
    return FileResponse(boards.questions_zip(context, actor, slug), filename=f"{slug}-questions.zip")


@router.get("/boards/{slug}/entries")
def list_entries(context: Server, actor: Actor, slug: str, track: Track = Track.UPLOAD) -> list[Entry]:
    board = boards.get_board(context, actor, slug)
    return [Entry.model_validate(one) for one in submissions.entries(context, board, track)]
