import pytest

from tests.support.lr_asd import REAL_WEIGHTS, write_random_weights


@pytest.fixture(scope="session")
def credulous_weights(tmp_path_factory):
    """By which every face that is scored seems to speak."""
    return write_random_weights(tmp_path_factory.mktemp("lr_asd") / "weights.model", speaking=3.0)


@pytest.fixture(scope="session")
def real_weights(shared):
    return shared / REAL_WEIGHTS
