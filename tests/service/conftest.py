from contextlib import ExitStack, closing

import pytest

from tests.service.running import TARGET, Service, race_folder


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("service")


@pytest.fixture(scope="session")
def service(home):
    """One service for the tests that neither kill it nor need a database of their own."""
    with closing(Service(home / "db", home / "log", "--jobs", 2, "--folder", race_folder(home))) as started:
        yield started


@pytest.fixture
def folder(service, home):
    """The shared service's race files, with the gate shut."""
    for name in ("gate", "broken"):
        (home / "races" / name).unlink(missing_ok=True)
    (home / "races" / "gated.py").write_text(TARGET)
    return home / "races"


@pytest.fixture
def serve(tmp_path):
    """Starts services of the test's own."""
    with ExitStack() as started:
        yield lambda db, *options, **environment: started.enter_context(
            closing(Service(db, tmp_path / "log", *options, **environment))
        )
