"""One place of each kind, with the real loader to say what it loads."""

import pytest
from support import places_of_use


@pytest.fixture(params=["python", "program", "toolkit"])
def place(request, host):
    return getattr(places_of_use, request.param)(host)
