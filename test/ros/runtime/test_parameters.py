import runpy
from dataclasses import fields
from pathlib import Path

import pytest
from rclpy.parameter import Parameter

from action_understanding import __version__
from action_understanding.errors import SettingError
from action_understanding.ros.runtime.settings import NODE_SETTINGS
from action_understanding.settings import TubeSettings

ROOT = Path(__file__).parents[3]


def test_the_parameter_file_and_the_docs_are_current():
    contents = runpy.run_path(str(ROOT / "tools" / "write_parameters.py"))["contents"]()
    for path, text in contents.items():
        assert path.read_text() == text, "run `make parameters`"
    for node in NODE_SETTINGS:
        assert f"<!-- parameters of {node} -->" in contents[ROOT / "docs" / "nodes.md"]


def test_the_ros_package_has_the_python_packages_version():
    assert f"<version>{__version__}</version>" in (ROOT / "package.xml").read_text()


@pytest.mark.parametrize("name", NODE_SETTINGS)
def test_ros_reads_the_shipped_file_as_the_defaults(declare, name):
    _, parameters = declare(name, "--params-file", str(ROOT / "config" / "perception.yaml"))
    assert list(parameters.groups.values()) == [group() for group in NODE_SETTINGS[name]]


def test_two_cameras_share_one_file(declare, tmp_path):
    shipped = (ROOT / "config" / "perception.yaml").read_text()
    path = tmp_path / "robot.yaml"
    path.write_text(shipped.replace("max_actors: 8", "max_actors: 3"))
    for namespace in ("/", "/head", "/robot/chest"):
        _, parameters = declare("tube_node", "--params-file", str(path), namespace=namespace)
        assert parameters[TubeSettings].max_actors == 3


def test_each_parameter_is_described_and_is_read_only_unless_live(declare):
    node, _ = declare("tube_node")
    for entry in fields(TubeSettings):
        descriptor = node.describe_parameter(entry.name)
        assert descriptor.description == entry.metadata["description"]
        assert descriptor.read_only != entry.metadata["live"]
    assert node.describe_parameter("max_actors").integer_range[0].to_value == 64


def test_only_a_live_parameter_in_its_range_changes_the_settings(declare):
    node, parameters = declare("tube_node", "-p", "features:=[appearance]")
    changes = {
        "max_actors": 2,
        "device": "cpu",
        "detection_threshold": 7.0,
        "occlusion_time": float("nan"),
    }
    results = node.set_parameters([Parameter(name, value=v) for name, v in changes.items()])
    assert [result.successful for result in results] == [True, False, False, False]
    assert parameters[TubeSettings] == TubeSettings(max_actors=2, features=("appearance",))


@pytest.mark.parametrize(
    ("assignment", "fix"),
    [
        ("max_actors:=0", "max_actors .* whole number from 1 to 64"),
        ("occlusion_time:=2", "occlusion_time .* decimal point"),
        ("rotation:=45", "0, 90, 180 or 270"),
        ("device:=gpu", "auto, cpu, cuda"),
    ],
)
def test_a_bad_starting_value_is_refused_with_its_fix(declare, assignment, fix):
    with pytest.raises(SettingError, match=fix):
        declare("tube_node", "-p", assignment)
