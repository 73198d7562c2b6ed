"""A test that takes `new_database` or `store` runs on every kind of store, unless it opts out."""

import itertools
import os

import psycopg
import pytest

import turnstate
from support import postgres

pytest.register_assert_rewrite("support.agent_runs")

SQLITE_ALONE = {"curator", "formats", "tutor"}
"""Folders of tests in which the store plays no part."""


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_alone: the kind of store plays no part in it")


def pytest_generate_tests(metafunc):
    if "store_kind" in metafunc.fixturenames:
        test = metafunc.definition
        alone = test.path.parent.name in SQLITE_ALONE or test.get_closest_marker("sqlite_alone")
        kinds = ["sqlite"] if alone else ["sqlite", "postgres"]
        metafunc.parametrize("store_kind", kinds, indirect=True)


@pytest.fixture
def store_kind(request):
    return request.param


@pytest.fixture(scope="session")
def require_program():
    def require(name):
        if postgres.program(name) is None:
            stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            stop(f"{name} is not installed")

    return require


@pytest.fixture(scope="session")
def postgres_server(require_program):
    """A server of the tests' own, which they may restart."""
    require_program("postgres")
    with postgres.Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_url(request):
    given = os.environ.get("TURNSTATE_TEST_POSTGRES_URL")
    return given or request.getfixturevalue("postgres_server").url


@pytest.fixture
def new_schema(postgres_url):
    """Names a schema that does not exist yet, and drops it afterwards."""
    names = []

    def new():
        names.append(postgres.new_schema())
        return names[-1]

    yield new
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("SET lock_timeout = '20s'")
        for name in names:
            connection.execute(f"DROP SCHEMA IF EXISTS {name} CASCADE")


@pytest.fixture
def new_database(store_kind, request, tmp_path, monkeypatch):
    """Makes an empty database and returns what `turnstate.open` takes."""
    if store_kind == "sqlite":
        numbers = itertools.count()
        return lambda: str(tmp_path / f"chats-{next(numbers)}.db")
    # The logic is the same on both, so property tests need only show that the store agrees.
    monkeypatch.setattr("support.histories.SHARE_OF_EXAMPLES", 0.25)
    url, new_schema = map(request.getfixturevalue, ["postgres_url", "new_schema"])
    return lambda: postgres.with_schema(url, new_schema())


@pytest.fixture
def store(new_database):
    with turnstate.open(new_database()) as store:
        yield store


class Clock:
    now = 1_800_000_000

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()
