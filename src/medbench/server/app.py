"""Puts the web application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from medbench.server import api, jobs, web
from medbench.server.body_limit import BodyLimit
from medbench.server.context import Context
from medbench.server.refusals import Refusal, Why
from medbench.server.site import site_of

_WHY_OF_STATUS = {404: Why.NOT_FOUND, 413: Why.TOO_LARGE}


def create_app(context: Context) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with jobs.running(context):
            yield

    # The built-in documentation pages load scripts from other sites.
    app = FastAPI(
        title="medbench",
        version="1",
        lifespan=lifespan,
        openapi_url=f"{api.PREFIX}/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.state.context = context
    app.state.leaderboards = web.Leaderboards(context)
    app.add_middleware(BodyLimit, upload_bytes=context.settings.max_upload_bytes)
    app.add_middleware(web.SecurityHeaders)
    for kind in (Refusal, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_api_route("/health", _health)
    app.include_router(api.router)
    app.include_router(web.router, include_in_schema=False)
    return app


def _health(request: Request) -> JSONResponse:
    try:
        site_of(request.app.state.context)
    except SQLAlchemyError:
        return JSONResponse({"status": "no database"}, 503)
    return JSONResponse({"status": "ok"})


def _refuse(request: Request, error: Exception) -> Response:
    refusal = _as_refusal(error)
    if not request.url.path.startswith("/api/"):
        response = web.error_page(request, refusal)
    else:
        body = {"error": refusal.why, "message": str(refusal), "reasons": refusal.reasons}
        response = JSONResponse(body, refusal.status)
        if refusal.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, HTTPException):
        response.status_code = error.status_code
        response.headers.update(error.headers or {})
    return response


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        return Refusal(_WHY_OF_STATUS.get(error.status_code, Why.INVALID), error.detail)
    assert isinstance(error, RequestValidationError)
    # FastAPI's own answer repeats the input, with any password or key in it.
    reasons = [f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()]
    return Refusal(Why.INVALID, "the request is malformed", reasons)
