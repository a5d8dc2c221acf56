import tarfile

import pytest
from release.observe import FIXTURES


@pytest.fixture
def release_files(tmp_path, monkeypatch):
    """Works in a folder that holds everything which the release saved."""
    for path in FIXTURES.glob("*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
