"""How `serve` and `admin` find their site. Server code is imported only once one of them is called."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

from typer import Option

from medbench.errors import InputError

if TYPE_CHECKING:
    from medbench.server.context import Context, ServerSettings

DATA = "medbench-data"
_EXTRA = (
    "alembic",
    "argon2",
    "cryptography",
    "fastapi",
    "huey",
    "psycopg",
    "python_multipart",
    "sqlalchemy",
    "uvicorn",
)

Data = Annotated[str, Option(metavar="DIR", envvar="MEDBENCH_DATA", help="The site's folder.")]
Database = Annotated[
    str | None,
    Option(metavar="URL", envvar="MEDBENCH_DATABASE", help="postgresql://…  Default: SQLite, in the folder."),
]


def require_server() -> None:
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise InputError(
            f'the server needs {missing[0]}; run pip install ".[server]" in medbench\'s source folder'
        )


@contextmanager
def open_site(
    data: str, database: str | None, *, may_be_new: bool = False, settings: "ServerSettings | None" = None
) -> Iterator["Context"]:
    require_server()
    from medbench.server.context import BOARDS, open_context
    from medbench.suites.suite import user_path

    if not may_be_new and not (user_path(data) / BOARDS).is_dir():
        raise InputError(f"{data}: no site here; give --data, or begin with `medbench admin board`")
    with open_context(user_path(data), database, settings) as context:
        yield context
