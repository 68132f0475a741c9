import pytest


@pytest.fixture(scope="session", params=["openmpi", "mpich"])
def mpi(request):
    return request.param
