import pytest

from action_understanding.files import cache_folder


@pytest.fixture
def own_cache(tmp_path_factory, monkeypatch):
    """An empty cache of tubes, beside the networks that are already prepared."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "networks").symlink_to(cache_folder() / "networks")
    monkeypatch.setenv("ACTION_UNDERSTANDING_HOME", str(folder))
    return folder / "tubes"
