"""The REST API. It takes bearer tokens and never cookies, so another site cannot call it as a visitor."""

from fastapi import APIRouter

from medbench.server.api import accounts, boards, submissions
from medbench.server.api.bodies import Failure

PREFIX = "/api/v1"

router = APIRouter(prefix=PREFIX, responses={"4XX": {"model": Failure}})
for part in (accounts, boards, submissions):
    router.include_router(part.router)
