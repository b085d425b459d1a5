"""Bags of tubes, made of stick people, and the tables that label them."""

from concurrent.futures import ThreadPoolExecutor

from action_understanding.evaluation.table import Evaluation
from action_understanding.outputs.bag import write_bag
from action_understanding.records import Intent, Progress, Result

from ..intent.people import film, grabber

HEADER = "source,action,start,end,contact,release,group"


def write_tubes(path, frames):
    with write_bag(path) as bag:
        for tubes in frames:
            bag.write(Result(tubes, Progress(tubes.stamp, (), ()), Intent(tubes.stamp, "a", ())))
    return path


def write_scene(path, start=2, seconds=6):
    """One person, who raises both hands at `start`."""
    return write_tubes(path, film(grabber(start), seconds=seconds))


def write_table(folder, *rows, header=HEADER):
    (folder / "labels.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return folder / "labels.csv"


def evaluate(table, *models, **options):
    """Evaluate in this process."""
    with ThreadPoolExecutor(1) as executor:
        return Evaluation(table, *models, **options).run(executor)
