import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests import postgres
from tests.support import InstantWorkers

settings.register_profile("frace", deadline=None, derandomize=True, database=None)
settings.load_profile("frace")

os.environ.pop("FRACE_DB", None)  # no test may reach the developer's own database
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # hundreds of processes would each compile frace
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A background job ignores Ctrl-C, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Reference data that belongs to other projects, and so lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no reference data beside the checkout")
    return folder


@pytest.fixture
def db(tmp_path):
    return tmp_path / "races.db"


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres.programs():
        assert not os.environ.get("CI"), "CI must install PostgreSQL"
        pytest.skip("PostgreSQL is not installed")
    with postgres.Server() as server:
        yield server


@pytest.fixture
def postgres_db(postgres_server):
    """The URL, with a password, of an empty database."""
    return postgres_server.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def any_db(request):
    return request.getfixturevalue("db" if request.param == "sqlite" else "postgres_db")


@pytest.fixture
def instant(monkeypatch):
    """Make runs within this process, for tests that are not about workers. Call it to shuffle them."""

    def use(slots=1, seed=None):
        monkeypatch.setattr("frace.api.running.start", lambda target, *_: InstantWorkers(target, slots, seed))

    monkeypatch.setattr("frace.driver.dispatcher.POLL_SECONDS", 0)
    use()
    return use
