import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real clips, decodes and parity files, which cannot be shipped with the project."""
    folder = os.environ.get("AVSRBENCH_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("AVSRBENCH_TEST_DATA does not name the folder of real test data")
    return Path(folder).resolve()
