"""Every op and transform on a custom backend, whose memory the CPU cannot read."""


import pytest

from verify import relay


@pytest.fixture(scope="module")
def device():
    with relay.registered() as found:
        yield found
