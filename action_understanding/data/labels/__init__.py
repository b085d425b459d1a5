"""The table in which users say what happens when in their recordings."""

from action_understanding.data.labels.cells import normalise_name
from action_understanding.data.labels.reader import Label, read_labels

__all__ = ["Label", "normalise_name", "read_labels"]
