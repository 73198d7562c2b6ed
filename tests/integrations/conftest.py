import pytest

import turnstate
from support.provider import Provider


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def chat():
    with turnstate.open(":memory:") as store:
        yield store.session("s")
