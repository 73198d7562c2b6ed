import itertools

import pytest

import turnstate


@pytest.fixture(params=["sqlite"])
def new_database(request, tmp_path):
    """Makes an empty database and returns what `turnstate.open` takes. Runs on each kind."""
    numbers = itertools.count()
    makers = {"sqlite": lambda: str(tmp_path / f"chats-{next(numbers)}.db")}
    return makers[request.param]


@pytest.fixture
def store(new_database):
    with turnstate.open(new_database()) as store:
        yield store
