"""Turns NumPy and torch values into plain Python ones, without importing either."""

from collections.abc import Mapping
from typing import Any

from dacd.errors import InvalidError

# A spec nests four deep; much more is a structure that contains itself.
_DEEPEST = 16


def plain(value: object, place: str, depth: int = 0) -> Any:
    """The value as dicts, lists, numbers and text."""
    if depth > _DEEPEST:
        raise InvalidError(f"{place}: it is nested more than {_DEEPEST} deep")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {key: plain(item, f"{place}.{key}", depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item, place, depth + 1) for item in value]
    raise InvalidError(f"{place}: give a number, text or a list, not a {type(value).__name__}")


def mapping(value: object, place: str, example: str) -> Mapping[str, Any]:
    """The value, if it is a dict or like one."""
    if not isinstance(value, Mapping):
        raise InvalidError(f"{place}: give a dict such as {example}, not {value!r:.80}")
    return value


def number(value: Any, place: str) -> float:
    """One real number, which may come as an array or tensor of one element."""
    try:
        single = value.item() if hasattr(value, "item") else value
        if not isinstance(single, str | bytes):
            return float(single)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        pass
    raise InvalidError(f"{place}: give one number, not {value!r:.80}")


def count(value: Any, place: str) -> int:
    """A whole number from 0 up. Floats such as 1e6 are whole too."""
    real = number(value, place)
    if real < 0 or not real.is_integer():
        raise InvalidError(f"{place}: give a whole number from 0 up, not {value!r:.80}")
    return int(value.item() if hasattr(value, "item") else value)
