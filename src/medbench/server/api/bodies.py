"""The JSON that goes in and out. A column reaches a caller only if it is named here."""

from datetime import datetime
from typing import Any

from pydantic import AliasPath, BaseModel, ConfigDict, Field

from medbench.server.quotas import Quota
from medbench.server.schema import Status, Track


class _Body(BaseModel):
    model_config = ConfigDict(from_attributes=True, protected_namespaces=(), populate_by_name=True)


class Failure(_Body):
    error: str
    message: str
    reasons: list[str]


class Login(_Body):
    name: str
    password: str
    label: str = "API"


class Account(_Body):
    name: str
    is_organiser: bool


class TokenView(_Body):
    id: int
    label: str
    created_at: datetime


class NewToken(_Body):
    id: int
    token: str


class BoardView(_Body):
    slug: str
    title: str
    edition: str
    datasets: dict[str, int]
    judge_model: str | None
    opens_at: datetime
    closes_at: datetime | None
    is_open: bool
    daily_quota: int
    total_quota: int


class BoardDetail(BoardView):
    quota: Quota | None = None


class NewEndpoint(_Body):
    base_url: str
    model: str
    api_key: str = ""


class NewPublication(_Body):
    # A misspelt optional field would otherwise be dropped without a word.
    model_config = ConfigDict(extra="forbid")

    model_name: str
    organisation: str
    open_weights: bool
    parameters_billions: float | None = None


class Entry(_Body):
    """What anyone may see, once it is published."""

    id: int
    track: Track
    scores: dict[str, Any] | None
    published_at: datetime | None
    model_name: str | None
    organisation: str | None
    parameters_billions: float | None
    open_weights: bool | None


class SubmissionView(Entry):
    board: str = Field(validation_alias=AliasPath("board", "slug"))
    status: Status
    created_at: datetime
    finished_at: datetime | None
    failure: str | None
    warnings: list[str]
    file_name: str | None
    endpoint_url: str | None
    endpoint_model: str | None
    is_hidden: bool
