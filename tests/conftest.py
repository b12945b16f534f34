import pytest

from rulestree import load_dataset


@pytest.fixture
def weather():
    return load_dataset("weather")


@pytest.fixture
def penguins():
    return load_dataset("penguins")
