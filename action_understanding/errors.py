"""Errors that a user can act on. Each message is one line that names the cause and the fix."""

import textwrap


class ActionUnderstandingError(Exception):
    """Base of every error that is the input's fault rather than the program's."""


class SourceError(ActionUnderstandingError):
    """A video, bag, camera or image cannot be read."""


class LabelError(ActionUnderstandingError):
    """A label table or an actions file cannot be used."""


class ModelError(ActionUnderstandingError):
    """A trained model or a pretrained network is missing, damaged or unsuitable."""


class SettingError(ActionUnderstandingError):
    """A setting is out of range, or names a device that is not there."""


class OutputError(ActionUnderstandingError):
    """A result cannot be written where it was asked for."""


def one_line(error: BaseException) -> str:
    """Return the start of another library's error, to quote as a cause."""
    return textwrap.shorten(str(error), 240) or type(error).__name__
