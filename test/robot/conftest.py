import socket

import pytest


@pytest.fixture(autouse=True)
def loopback_only():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "use `make test-robot`"
