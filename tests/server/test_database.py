import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from medbench.errors import InputError
from medbench.server.context import open_context
from medbench.server.schema import Base


def test_the_migrations_make_the_models_tables(context):
    with context.engine.connect() as connection:
        migration = MigrationContext.configure(
            connection, opts={"include_name": lambda name, *_: not (name or "").startswith("huey")}
        )
        assert compare_metadata(migration, Base.metadata) == []


def test_a_newer_database_is_refused(context, database):
    with context.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with (
        pytest.raises(InputError, match="format 999 needs a newer medbench"),
        open_context(context.folder, database),
    ):
        pass
