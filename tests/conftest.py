from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """Reference data that belongs to other projects, and so lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no reference data beside the checkout")
    return folder
