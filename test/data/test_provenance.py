import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from action_understanding.data import provenance as module
from action_understanding.data.provenance import own_files, provenance
from action_understanding.networks.catalogue import HAND
from action_understanding.settings import TubeSettings

pytestmark = pytest.mark.usefixtures("networks")

CPU = TubeSettings(device="cpu")


def test_all_code_that_runs_in_an_extraction_is_covered(demo_clip):
    program = f"""
import sys
from action_understanding.sources import bag_source, open_source
from action_understanding.tubes import TubeStage, given_boxes
TubeStage().update(next(iter(open_source({str(demo_clip)!r}))))
for name, module in sys.modules.items():
    name.startswith("action_understanding.") and print(module.__file__)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert {path.name for path in set(map(Path, loaded)) - set(own_files())} == {
        "errors.py",
        "files.py",
    }


def test_other_code_gives_another_digest_and_another_folder_does_not(tmp_path, monkeypatch):
    before = provenance(CPU)
    monkeypatch.setattr(module, "PACKAGE", shutil.copytree(module.PACKAGE, tmp_path / "copy"))
    assert provenance(CPU) == before
    with (module.PACKAGE / "tubes" / "tracking" / "schedule.py").open("a") as file:
        file.write("SOONEST_SECONDS = 1\n")
    assert provenance(CPU) != before


def test_other_weights_give_another_digest(tmp_path, monkeypatch):
    original = HAND.folder
    monkeypatch.setenv("ACTION_UNDERSTANDING_HOME", str(tmp_path))
    shutil.copytree(original, HAND.folder)
    before = provenance(CPU)
    (HAND.folder / "network.bin").write_text("trained again")
    assert provenance(CPU) != before


def test_another_precision_gives_another_digest(monkeypatch):
    before = provenance(CPU)
    monkeypatch.setattr(module, "arithmetic_of", lambda *_: "half precision")
    assert provenance(CPU) != before
