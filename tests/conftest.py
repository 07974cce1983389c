"""Real servers, for any test that needs one."""

import os

import pytest

from tests.support.server import Server

# No test may download MNIST from its public mirrors.
os.environ["DESCENTLAB_MNIST_MIRRORS"] = ""


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server without a login, shared by all tests, so other tests' jobs are on it too."""
    server = Server(tmp_path_factory.mktemp("shared"), workers=2)
    yield server
    server.stop()
    assert "Traceback" not in server.log, server.log


@pytest.fixture
def start_server(tmp_path):
    """Starts private servers. Options are the command's; the data folder stays the same."""
    started = []

    def start(data_dir=tmp_path / "data", **options):
        started.append(Server(data_dir, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()
        assert "Traceback" not in server.log, server.log
