"""A queue of submissions' ids for each track, kept by huey in a file beside SQLite's, or in PostgreSQL.

Its storage alone is used, so that no message is a pickle. A message may be lost or doubled without harm.
"""

from contextlib import closing
from typing import Any

from huey.storage import PostgresStorage, SqliteStorage

from medbench.server.context import Context
from medbench.server.schema import Submission, Track


class Queue:
    def __init__(self, context: Context, track: Track) -> None:
        self._storage = _storage(context, track.value)

    def put(self, submission_id: int) -> None:
        # The oldest first, so that one put back after a crash keeps its place.
        self._storage.enqueue(b"%d" % submission_id, priority=-submission_id)

    def take(self) -> int | None:
        message = self._storage.dequeue()
        return None if message is None else int(message)

    def waiting(self) -> set[int]:
        return {int(message) for message in self._storage.enqueued_items()}

    def close(self) -> None:
        self._storage.close()


def enqueue(context: Context, submission_id: int) -> None:
    """Call it once the row is committed. If that is never done, a worker's next sweep does it."""
    with context.sessions() as session:
        track = session.get_one(Submission, submission_id).track
    with closing(Queue(context, track)) as queue:
        queue.put(submission_id)


def _storage(context: Context, name: str) -> Any:
    if context.engine.dialect.name == "sqlite":
        return SqliteStorage(name, filename=str(context.folder / "queue.sqlite"), fsync=False, timeout=30)
    url = context.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    storage = PostgresStorage(name, dsn=url, blocking=False, create_tables=False)
    if storage.sql("SELECT to_regclass(%s)", (storage.table_task,), results=True) == [(None,)]:
        # In PostgreSQL, two that "create if not exists" at once collide.
        storage.ddl.insert(0, "SELECT pg_advisory_xact_lock(hashtext('huey'))")
        storage.initialize_schema()
    return storage
