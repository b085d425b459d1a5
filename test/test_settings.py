import pytest

from action_understanding.errors import SettingError
from action_understanding.settings import TubeSettings


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"max_actors": 0}, "max_actors is 0: give a value from 1 to 64"),
        ({"pose_interval": float("nan")}, "pose_interval is nan"),
        ({"device": "gpu"}, "give auto, cpu, cuda or cuda:N"),
        ({"features": ("smell",)}, "cannot compute smell"),
    ],
)
def test_a_wrong_setting_is_named_with_what_is_allowed(wrong, message):
    with pytest.raises(SettingError, match=message):
        TubeSettings(**wrong)
