import pytest

from avsrbench.recognizers import families
from tests.training import staged


@pytest.fixture
def staged_family(monkeypatch):
    monkeypatch.setitem(families(), "staged", staged.FAMILY)
