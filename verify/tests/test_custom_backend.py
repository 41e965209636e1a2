"""Every op and transform on a custom backend, whose memory the CPU cannot read."""

import copy
import pickle

import numpy as np
import pytest

import tenfold as tn
from verify import relay
from verify.devices import OnDevice


@pytest.fixture(scope="module")
def device():
    with relay.registered() as found:
        yield found
