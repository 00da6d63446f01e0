import pytest
from support import gpus


@pytest.fixture
def toolkit(host):
    """The words that name a toolkit with a computing cuDNN 9, on a computer with one GPU."""
    gpus.driver(host)
    return gpus.toolkit(host)[0]
