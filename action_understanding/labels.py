"""Label tables, for programs that read them. The reader is in `data.labels`."""

from action_understanding.data.labels import Label, read_labels

__all__ = ["Label", "read_labels"]
