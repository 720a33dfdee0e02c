"""The pages: rendered on the server, in Chinese and English, with no script."""

from fastapi import APIRouter

router = APIRouter(include_in_schema=False)
