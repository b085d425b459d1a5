"""Names, numbers and times, as people type them."""

from __future__ import annotations

import re
import unicodedata

_NUMBER = r"(?:\d{1,12}(?:[.,]\d*)?|[.,]\d+)"
_BLANKS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "nan", "null", "none"}


def normalise_name(text: str) -> str:
    """Return the one spelling of a name: `High  Five` becomes `high_five`."""
    # Spreadsheets mark text with a leading apostrophe.
    plain = unicodedata.normalize("NFKC", text).strip().removeprefix("'")
    return "_".join(plain.lower().split())


def is_blank(text: str) -> bool:
    """Whether a cell that could hold a number says that there is none."""
    return text.lower() in _BLANKS


def parse_number(text: str) -> float | None:
    """Read a number with a decimal point or comma; None if it is something else."""
    text = text.removeprefix("'").replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(rf"[+-]?{_NUMBER}(?:[eE][+-]?\d\d?)?", text):
        return float(text.replace(",", "."))
    return None


def parse_time(text: str) -> float | None:
    """Read `62.5`, `62.5 s`, `1:02.5` or `0:01:02.5` as seconds; None if it is something else."""
    if clock := re.fullmatch(r"'?(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d*)?)", text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 9)
    return parse_number(re.sub(r"(?i)\s?(s|secs?|seconds?)$", "", text))


def decimal_mark(text: str) -> str:
    """Return the mark in a number that can only be a decimal one, or else an empty string."""
    match = re.fullmatch(r"\d+([.,])\d+", text)
    return match[1] if match and not grouping_mark(text) else ""


def grouping_mark(text: str) -> str:
    """Return the mark in a number such as `1,250`, where it could also separate thousands."""
    match = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", text)
    return match[1] if match else ""
