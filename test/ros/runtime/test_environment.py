import os

import pytest

from action_understanding.ros.runtime import environment


@pytest.mark.parametrize(
    "choice", [None, "FASTDDS_BUILTIN_TRANSPORTS", "DEFAULT_FASTDDS_PROFILES.xml"]
)
def test_our_dds_profile_is_loaded_only_if_the_user_chose_nothing(tmp_path, monkeypatch, choice):
    profile = tmp_path / "share/action_understanding/config/fastdds.xml"
    profile.parent.mkdir(parents=True)
    profile.touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(environment, "_large_buffers_allowed", lambda: True)
    monkeypatch.setattr(os, "environ", {"AMENT_PREFIX_PATH": str(tmp_path)})
    if choice and choice.endswith(".xml"):
        (tmp_path / choice).touch()
    elif choice:
        os.environ[choice] = "LARGE_DATA"
    environment.prepare_environment()
    assert os.environ.get("FASTDDS_DEFAULT_PROFILES_FILE") == (None if choice else str(profile))
