"""Python's values as the values of a game file, which the native half checks."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from ._addresses import Register, Span, Watchpoint, locate
from ._native import Battery, Cartridge, State, Symbols
from ._values import TileGrid

_MAX_NESTING = 16


def setting(key: str, value: Any, depth: int = 0) -> Any:
    """Returns the option `key` made of None, numbers, text, paths, bytes, lists and dicts alone."""

    def inner(item: Any) -> Any:
        return setting(key, item, depth + 1)

    if depth > _MAX_NESTING:
        raise ValueError(f"option {key} is nested more than {_MAX_NESTING} deep")
    if value is None or isinstance(value, (str, os.PathLike)):
        return value
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Cartridge) and value._ram_cheats:
        raise ValueError(f"option {key} takes only the ROM: give its GameShark codes as the key cheats")
    if isinstance(value, (bytes, bytearray, memoryview, Battery, Cartridge, State, Symbols)):
        return bytes(value)
    if hasattr(value, "read"):
        return inner(value.read())
    if isinstance(value, Register):
        return value.name
    if isinstance(value, Span):
        return {"address": inner(value.first), "bytes": inner(value.length)}
    if isinstance(value, (Watchpoint, TileGrid)):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"address" if name == "code" else name: inner(field) for name, field in fields.items()}
    if isinstance(value, Mapping):
        return {_name(key, name): inner(item) for name, item in value.items()}
    if key in ("hooks", "ram", "variables", "watchpoints"):
        if isinstance(value, range) and value.step == 1:
            return {"address": value.start, "bytes": len(value)}
        if depth > 0 and _is_banked(value):
            return _address(value)
    if isinstance(value, Iterable):
        return [inner(item) for item in value]
    raise TypeError(f"option {key} cannot take {value!r}")


def _is_banked(value: object) -> bool:
    is_pair = isinstance(value, tuple) and len(value) == 2
    return is_pair and all(part is None or isinstance(part, Integral) for part in value)  # type: ignore[attr-defined]


def _address(address: Any) -> str:
    bank, number = locate(address, None)
    return f"{number:#x}" if bank is None else f"{bank:#x}:{number:#x}"


def _name(key: str, name: object) -> str:
    """Returns a key of a dict as text. A hook's `set` may have registers and addresses as its keys."""
    if isinstance(name, Register):
        return name.name
    if isinstance(name, Integral) or _is_banked(name):
        return _address(name)
    if not isinstance(name, str):
        raise TypeError(f"option {key} cannot take {name!r} as a name")
    return name
