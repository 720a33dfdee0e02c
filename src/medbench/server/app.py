"""Puts the web application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from medbench.server import jobs, web
from medbench.server.body_limit import BodyLimit
from medbench.server.context import Context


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
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.state.context = context
    app.add_middleware(BodyLimit, upload_bytes=context.settings.max_upload_bytes)
    app.include_router(web.router, include_in_schema=False)
    return app
