"""Databases for the server's tests, in the PostgreSQL cluster that MEDBENCH_TEST_DATABASE_URL names."""

import os
import secrets
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url


@contextmanager
def fresh_database():
    """The URL of an empty database that is dropped afterwards; with no cluster, None, which means SQLite."""
    cluster = os.environ.get("MEDBENCH_TEST_DATABASE_URL")
    if not cluster:
        yield None
        return
    url, name = make_url(cluster).set(drivername="postgresql"), f"medbench_test_{secrets.token_hex(8)}"
    with psycopg.connect(url.render_as_string(hide_password=False), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
