import zipfile

import pytest

from action_understanding.errors import ModelError
from action_understanding.networks.catalogue import POSE
from action_understanding.networks.preparing.prepare import download_landmark_models


def test_a_wheel_with_other_contents_is_refused(tmp_path, monkeypatch):
    index = tmp_path / "index"
    index.mkdir()
    with zipfile.ZipFile(index / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        wheel.writestr(POSE.origin, "another network")
        about = "mediapipe-0.10.21.dist-info"
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n"
        )
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))
    download_landmark_models.cache_clear()
    with pytest.raises(ModelError, match="wrong checksum"):
        download_landmark_models()
