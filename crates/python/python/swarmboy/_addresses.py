"""Addresses, lists of them, and watchpoints."""

from __future__ import annotations

import enum
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

from . import _native
from ._native import Symbols

Address: TypeAlias = int | tuple[int | None, int] | str
"""An address as the processor sees it, a (bank, address), or a symbol's name with an optional "+N"."""


class Register(enum.Enum):
    """A register or another value of the processor that can be read like memory.

    SP, PC and PC_BANK are two bytes, the low one first.
    """

    A = "a"
    F = "f"
    B = "b"
    C = "c"
    D = "d"
    E = "e"
    H = "h"
    L = "l"
    SP = "sp"
    PC = "pc"
    LOCKED_UP = "locked_up"
    """A byte that is 1 if the processor has hung on an illegal opcode, and otherwise 0."""
    PC_BANK = "pc_bank"
    """The ROM bank that PC is in, or 0 outside the ROM, as two bytes with the low one first."""
    SOUND = "sound"
    """Twelve bytes: each sound channel's volume, MIDI note, and count of notes begun in the last step."""
    TILT = "tilt"
    """Two signed bytes, x and y: the tilt that an MBC7 cartridge senses. Write them with `scatter`."""


_REGISTER_BYTES = {Register.SP: 2, Register.PC: 2, Register.PC_BANK: 2, Register.SOUND: 12, Register.TILT: 2}


@dataclass(frozen=True)
class Span:
    """A run of `length` bytes from the address `first`, which may have a bank or be a symbol's name.

    For plain addresses, a `range` will do.
    """

    first: Address
    length: int


Item: TypeAlias = Address | range | Span | Register


@dataclass(frozen=True)
class Watchpoint:
    """A place in a game's code or data whose hits are counted in each step. A hit may also change the game.

    Args:
        code: The address of the instruction or of the data. Without a bank, it is watched in every bank.
        capture: The bytes to capture at a hit.
        on: "run" for an instruction, which is the default, or "read" or "write" for data.
        bytes: The number of bytes of data to watch: by default one.
        when: An expression that must hold for a hit to count.
        keep: The number of first hits in a step whose captures are kept. By default only the last hit's are.
        set: A dict from addresses, names or registers to the number or expression that a hit gives each.
        returns: Whether a hit returns from the routine in place of running the instruction.
    """

    code: Address
    capture: Sequence[Item] = ()
    _: KW_ONLY
    on: Literal["run", "read", "write"] | None = None
    bytes: int | None = None
    when: str | None = None
    keep: int | None = None
    set: Mapping[Address | Register, int | str] | None = None
    returns: bool = False


class Addresses:
    """A list of bytes to gather or write, whose names have been looked up, with each item's columns.

    >>> Addresses([0xC000, range(0xD000, 0xD010), 0xFF80]).columns(0xFF80)
    slice(17, 18, None)
    """

    def __init__(self, items: Iterable[Item], symbols: Symbols | None = None) -> None:
        check_is_list(items)
        self._columns: dict[Item, slice] = {}
        self._parts: list[Item] = []
        self._length = 0
        parts: list[tuple[tuple[int | None, int], int] | str] = []
        for item in items:
            if isinstance(item, Register):
                length = _REGISTER_BYTES.get(item, 1)
                parts.append(item.value)
                self._parts.append(item)
            else:
                first, length = _first_and_length(item)
                location = locate(first, symbols)
                parts.append((location, length))
                self._parts.append(Span(location, length))
            self._columns.setdefault(item, slice(self._length, self._length + length))
            self._length += length
        self._native = _native.Addresses(parts)

    def __len__(self) -> int:
        """Returns the number of bytes in the list."""
        return self._length

    def __iter__(self) -> Iterator[Item]:
        """Iterates over the items, with each address or name resolved to a `Span`."""
        return iter(self._parts)

    def __reduce__(self) -> tuple[object, ...]:
        return Addresses, (self._parts,), {"_columns": self._columns}

    def columns(self, item: Item) -> slice:
        """Returns the columns of an item's bytes in a gathered row.

        Raises KeyError unless the item is written as it was given to the list.
        """
        if item not in self._columns:
            raise KeyError(f"{item!r} is not in the list")
        return self._columns[item]

    def column(self, item: Item) -> int:
        """Returns the column of an item's first byte in a gathered row.

        The item may also be an address within a `range` of the list. Raises KeyError if it is not listed.
        """
        if isinstance(item, int) and item in self._within_ranges:
            return self._within_ranges[item]
        return int(self.columns(item).start)

    @cached_property
    def _within_ranges(self) -> dict[int, int]:
        """The column of each address in the first `range` of the list that has it."""
        return {
            address: column
            for listed, columns in reversed(self._columns.items())
            if isinstance(listed, range)
            for column, address in enumerate(listed, columns.start)
        }


def check_is_list(items: object) -> None:
    """Refuses one address where a list is wanted. A pair of numbers could be either, so it is refused too."""
    is_pair = isinstance(items, tuple) and len(items) == 2 and all(isinstance(part, int) for part in items)
    if is_pair or isinstance(items, (str, int, Span, Register, Watchpoint)):
        raise TypeError(f"give a list, such as [{items!r}]")


def as_watchpoints(points: Iterable[Watchpoint | Address]) -> tuple[Watchpoint, ...]:
    check_is_list(points)
    return tuple(point if isinstance(point, Watchpoint) else Watchpoint(point) for point in points)


def looked_up(point: Watchpoint, symbols: Symbols | None) -> Watchpoint:
    """Returns a watchpoint whose address and captures have no names in them."""
    capture = point.capture if isinstance(point.capture, Addresses) else Addresses(point.capture, symbols)
    return replace(point, code=locate(point.code, symbols), capture=list(capture))


def _first_and_length(item: Address | range | Span) -> tuple[Address, int]:
    if isinstance(item, range):
        if item.step != 1:
            raise ValueError(f"{item} has gaps: unpack it into the list")
        return item.start, len(item)
    if isinstance(item, Span):
        if operator.index(item.length) < 0:
            raise ValueError(f"{item} has a negative length")
        if item.length >= 2**32:
            raise ValueError(f"{item} is longer than any memory")
        return item.first, item.length
    return item, 1


def locate(address: Address, symbols: Symbols | None) -> tuple[int | None, int]:
    """Returns an address as (bank or None, address), looking a name up in `symbols`."""
    if isinstance(address, str):
        if symbols is None:
            raise ValueError(f"{address!r} is a name, and no symbols were given")
        name, _, offset = address.partition("+")
        bank, number = symbols[name.strip()]
        number += int(offset, 0) if offset else 0
    else:
        bank, number = address if isinstance(address, tuple) else (None, address)
    if not all(0 <= operator.index(part) <= 0xFFFF for part in (bank or 0, number)):
        raise ValueError(f"the address {address!r} is not within 0 to 0xFFFF")
    return bank, number
