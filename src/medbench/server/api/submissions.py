"""Routes for submitting, following and publishing."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from medbench.server import intake, submissions
from medbench.server.api.bodies import NewEndpoint, NewPublication, SubmissionView
from medbench.server.api.callers import Actor, Server
from medbench.server.refusals import Refusal, Why
from medbench.server.submissions import Publication

_FORM = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
_UPLOAD_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}

router = APIRouter()
_view = SubmissionView.model_validate


@router.post("/boards/{slug}/submissions", status_code=202, openapi_extra=_UPLOAD_BODY)
async def upload(context: Server, actor: Actor, slug: str, request: Request) -> SubmissionView:
    # Were the file a parameter, FastAPI would store a stranger's before anything could refuse it.
    await run_in_threadpool(intake.board_to_submit_to, context, actor, slug)
    async with request.form(max_files=1) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise Refusal(Why.INVALID, "send the zip as the multipart field `file`")
        return _view(await intake.receive_upload(context, actor, slug, file.file, file.filename))


@router.post("/boards/{slug}/endpoints", status_code=202)
def offer_endpoint(context: Server, actor: Actor, slug: str, body: NewEndpoint) -> SubmissionView:
    return _view(intake.submit_endpoint(context, actor, slug, body.base_url, body.model, body.api_key))


@router.get("/submissions")
def history(context: Server, actor: Actor, board: str | None = None) -> list[SubmissionView]:
    return [_view(one) for one in submissions.history(context, actor, board)]


@router.get("/submissions/{submission_id}")
def get_submission(context: Server, actor: Actor, submission_id: int) -> SubmissionView:
    return _view(submissions.get_submission(context, actor, submission_id))


@router.put("/submissions/{submission_id}/publication")
def publish(context: Server, actor: Actor, submission_id: int, body: NewPublication) -> SubmissionView:
    return _view(submissions.publish(context, actor, submission_id, Publication(**body.model_dump())))


@router.delete("/submissions/{submission_id}/publication")
def unpublish(context: Server, actor: Actor, submission_id: int) -> SubmissionView:
    return _view(submissions.unpublish(context, actor, submission_id))
