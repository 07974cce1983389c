"""Real servers, for any test that needs one."""

import os
import signal
from contextlib import ExitStack

import pytest

from tests.support.server import Server

# No test may download MNIST from its public mirrors.
os.environ["DESCENTLAB_MNIST_MIRRORS"] = ""
# A shell's background jobs ignore Ctrl-C, and so would every test of it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server without a login, shared by all tests, so other tests' jobs are on it too."""
    with Server(tmp_path_factory.mktemp("shared"), workers=2) as server:
        yield server


@pytest.fixture(scope="session")
def class_server(tmp_path_factory):
    """The same with a login. It is its own owner's client, and `member()` gives others."""
    with Server(tmp_path_factory.mktemp("class"), token="the-owners-token") as server:
        yield server


@pytest.fixture
def start_server(tmp_path):
    """Starts private servers. Options are the command's; the data folder stays the same."""
    with ExitStack() as started:

        def start(data_dir=tmp_path / "data", **options):
            return started.enter_context(Server(data_dir, **options))

        yield start
