"""A batch of Game Boys."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from numbers import Integral
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._addresses import Address, Addresses, Item, Span, Watchpoint, check_is_list, locate
from ._arrays import LIBRARIES, Array, checked
from ._native import Battery, Cartridge, Recording, State, Symbols
from ._values import Status, TileGrid

Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes]
"""A path, a file's bytes, or a file that is open for reading them."""

_64_BIT_COUNTS = ("envs", "seed", "slots")
"""The arguments that may take 64 bits. Other counts take 32."""

_File = TypeVar("_File", Battery, Cartridge, State, Symbols)


class _Default(int):
    """The default of an argument, which can be told from the same number given by the caller."""


_HOLD = _Default(8)


def _read(kind: type[_File], source: _File | Source) -> _File:
    if isinstance(source, kind):
        return source
    if isinstance(source, (bytearray, memoryview)):
        return kind(bytes(source))
    return kind(source.read() if hasattr(source, "read") else source)


def _bytes(source: Source) -> bytes:
    if isinstance(source, (str, os.PathLike)):
        return Path(source).read_bytes()
    return bytes(source.read() if hasattr(source, "read") else source)


def _count(name: str, count: object) -> int:
    if not isinstance(count, Integral) or not 0 <= int(count) < 2 ** (64 if name in _64_BIT_COUNTS else 32):
        raise ValueError(f"{name} must be a whole number that is neither negative nor huge, and is {count!r}")
    return int(count)


def _observation(observation: str | TileGrid | None) -> str | TileGrid:
    if observation is None or isinstance(observation, str):
        return "none" if observation is None else observation
    for name in "x", "y", "width", "height":
        if not hasattr(observation, name):
            raise TypeError(f"observation must be a name or a TileGrid, and is {observation!r}")
        if not isinstance(value := getattr(observation, name), Integral) or not 0 <= int(value) <= 255:
            raise TypeError(
                f"a TileGrid's {name} must be a whole number of tiles within 32x32, and is {value!r}"
            )
    for name in "follow_scroll", "sprites", "prefer_window":
        if not isinstance(value := getattr(observation, name), (bool, np.bool_)):
            raise TypeError(f"a TileGrid's {name} must be True or False, and is {value!r}")
    return observation


def _states(states: State | Source | Sequence[State | Source]) -> list[State]:
    each: Any = states if isinstance(states, (list, tuple)) else [states]
    return [_read(State, state) for state in each]


class Swarm:
    """Many Game Boys, called envs, that run one cartridge and step together.

    Results are arrays of the library that `arrays` names. With "torch" or "cupy" on the cuda backend, nothing
    comes to the host and no call waits: each is ordered on that library's current stream. Values on the GPU
    cannot be checked, so there an index that is out of range counts as -1. With "jax" they stay on the GPU
    too, but are copied, and each call waits.

    Every call lets other Python threads run. One swarm must not be called from two threads at once.

    Args:
        rom: A ROM or a zip that holds one, or a built-in name such as "demo".
        envs: The number of envs, or "max" for as many as fit.
        backend: "auto" takes the faster of "cpu" and "cuda" for the number of envs. It warns if it cannot
            use the GPU that it wants. "precise" is the slow reference.
        arrays: The library of the results: "numpy", "torch", "cupy" or "jax".
        observation: "half_mean", "half", "half_packed", "full", "tiles", a `TileGrid`, or "none" to draw
            nothing. With "none", the envs have no pictures of their own until the first step that draws (as
            `play` does), which allocates about 10 KB more for each env.
        frames_per_step: The number of frames in a step.
        hold: The number of frames for which a step holds its buttons down. Buttons held to the end of a step
            stay down into the next, so a step of 8 frames or fewer warns unless `hold` is given.
        state: The start state, Swarmboy's or PyBoy's, or a list of which each reset takes one. By default the
            envs start from power-on.
        battery: A .sav or .ram to put into the cartridge at the start.
        idle_frames: A reset starts from 0 to this many frames after the start state, by the env's seed.
        vary_div: Whether a reset also sets the DIV register by the env's seed.
        seed: Env n has the seed `seed + n`.
        slots: The number of slots in the pool of states.
        symbols: A .sym file, whose names can then stand for addresses.
        watchpoints: The code to watch, for `hits` and `captures`.
        device: The GPU's CUDA ordinal.
        threads: The number of threads of the cpu backend. By default one for each core.
        strict_gpu: Whether "auto" fails, instead of using the CPU, if there is no usable GPU or the envs do
            not fit on it.
        vram_guard: The share of VRAM that no allocation may pass: 0.92 by default.
        boot_rom: A boot ROM of 256 bytes to start from.
    """

    def __init__(
        self,
        rom: Cartridge | Source,
        envs: int | Literal["max"] = 1,
        *,
        backend: str = "auto",
        arrays: str = "numpy",
        observation: str | TileGrid | None = "half_mean",
        frames_per_step: int = 24,
        hold: int = _HOLD,
        state: State | Source | Sequence[State | Source] | None = None,
        battery: Battery | Source | None = None,
        idle_frames: int = 0,
        vary_div: bool = False,
        seed: int = 0,
        slots: int = 0,
        symbols: Symbols | Source | None = None,
        watchpoints: Iterable[Watchpoint | Address] = (),
        device: int = 0,
        threads: int | None = None,
        strict_gpu: bool = False,
        vram_guard: float | None = None,
        boot_rom: Source | None = None,
    ) -> None:
        if arrays not in LIBRARIES:
            raise ValueError(f"there are no arrays called {arrays!r}; use one of {', '.join(LIBRARIES)}")
        given = {"frames_per_step": frames_per_step, "hold": hold, "idle_frames": idle_frames, "seed": seed}
        counts: dict[str, object] = {name: _count(name, count) for name, count in given.items()}
        counts |= {"slots": _count("slots", slots), "device": _count("device", device)}
        counts["envs"] = None if envs == "max" else _count("envs", envs)
        counts["threads"] = None if threads is None else _count("threads", threads)
        if not isinstance(backend, str):
            raise TypeError(f'backend must be a name such as "auto", and is {backend!r}')
        if vram_guard is not None and not hasattr(vram_guard, "__float__"):
            raise TypeError(f"vram_guard must be a number, and is {vram_guard!r}")
        self.cartridge = _read(Cartridge, rom)
        for warning in self.cartridge.warnings:
            warnings.warn(warning, stacklevel=2)
        self.symbols = None if symbols is None else _read(Symbols, symbols)
        check_is_list(watchpoints)
        points = [point if isinstance(point, Watchpoint) else Watchpoint(point) for point in watchpoints]
        captured = [self.addresses(point.capture) for point in points]
        self._handle: _native.Swarm | None = _native.Swarm(
            counts
            | {
                "cartridge": self.cartridge,
                "backend": backend,
                "strict_gpu": bool(strict_gpu),
                "vram_guard": vram_guard,
                "observation": _observation(observation),
                "boot_rom": None if boot_rom is None else _bytes(boot_rom),
                "states": None if state is None else _states(state),
                "battery": None if battery is None else _read(Battery, battery),
                "vary_div": bool(vary_div),
                "watchpoints": [(locate(p.code, self.symbols), c._native) for p, c in zip(points, captured)],
            }
        )
        self.envs, self.backend, self.backend_reason, self.observation_shape, size = self._handle.describe()
        if self._handle.backend_is_fallback():
            message = (
                f'this swarm runs on the CPU ({self.backend_reason}). Pass backend="cpu" if that is meant'
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        if hold is _HOLD and frames_per_step <= hold:
            warnings.warn(
                f"with frames_per_step={frames_per_step} and the default hold={hold}, no button is released "
                "between steps, so the game misses a second press: pass a shorter `hold`, or this one if it is meant",
                stacklevel=2,
            )
        self.observation_dtype = "uint8" if size == 1 else "int16"
        self.frames_per_step, self.hold, self.slots = frames_per_step, int(hold), slots
        self.arrays, self.watchpoints = arrays, tuple(points)
        self._library = LIBRARIES[arrays](device if self.backend == "cuda" and arrays != "numpy" else None)
        self._captured = sum(map(len, captured))
        self._process, self._changes = os.getpid(), 0

    def __enter__(self) -> Swarm:  # noqa: PYI034 - Python 3.10 has no Self
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Swarm({self.cartridge.title!r}, envs={self.envs}, backend={self.backend!r})"

    def close(self) -> None:
        """Frees the envs, after which the swarm cannot be used. Arrays that it has returned stay valid."""
        self._handle = None

    def step(
        self,
        buttons: Array,
        *,
        active: Array | None = None,
        frames: int | Array | None = None,
        hold: int | None = None,
        draw: bool | None = None,
    ) -> None:
        """Runs a step, given each env's `Buttons`, and draws its last frame.

        Ctrl-C interrupts a long step, and leaves each env at the end of some frame.

        Args:
            buttons: The buttons of each env, or a single number for all.
            active: A mask of the envs that take the step. The others stay as they are, and have no hits.
            frames: The step's length in frames, in place of `frames_per_step`. An array gives each env its
                own length, from 0 to `frames_per_step`.
            hold: The number of frames for which the buttons are down, in place of the swarm's `hold`.
            draw: Whether to draw the last frame. By default a step draws unless the observation is "none",
                with which the first step that draws allocates about 10 KB more for each env.
        """
        length, each = (frames, None) if isinstance(frames, Integral) else (self.frames_per_step, frames)
        if active is not None and each is not None:
            raise ValueError(
                "give `active` or an array of `frames`, not both: 0 frames leave an env as it is"
            )
        draws = 0 not in self.observation_shape if draw is None else draw
        shape = _count("frames", length), _count("hold", self.hold if hold is None else hold), bool(draws)
        if buttons is None or isinstance(buttons, Integral):
            buttons = np.full(self.envs, buttons)
        inputs = (
            self._row(buttons, "uint8", "buttons"),
            self._mask(active),
            self._row(each, "int32", "frames"),
        )
        with self._changing() as native:
            native.step(inputs[0], shape, *inputs[1:])

    def play(self, script: str, frames: int | None = None) -> None:
        """Runs a script such as "300:start:8 420:a:8" (frame:button:frames-held) on every env.

        `frames` is the number of frames to run, by default up to the script's last release. The last frame is
        drawn, which with `observation="none"` allocates about 10 KB more for each env the first time. Ctrl-C
        interrupts a long script, and leaves each env at the end of some frame.
        """
        with self._changing() as native:
            native.play(script, None if frames is None else _count("frames", frames))

    def reset(self, mask: Array | None = None) -> None:
        """Begins the next episode of every env, or of the envs whose element of `mask` is true."""
        given = self._mask(mask)
        with self._changing() as native:
            native.reset(given)

    def seed(self, seed: int | Sequence[int | None]) -> None:
        """Sets the seeds that the envs' later episodes start from, without resetting any env.

        A number gives env n the seed `seed + n`. A list gives each env its own seed, or with None leaves it.
        """
        seeds = range(int(seed), int(seed) + self.envs) if isinstance(seed, (int, Integral)) else seed
        self._native.seed_each([None if each is None else int(each) % 2**64 for each in seeds])

    def synchronize(self) -> None:
        """Waits until the GPU has run all the work that the swarm has queued. Returns at once on the CPU."""
        self._native.synchronize()

    def observations(self) -> Array:
        """Returns each env's observation of its last drawn frame, as [envs, rows, columns].

        The elements are uint8, or int16 for tiles. With torch or cupy on a GPU the result is the swarm's own
        buffer, which each step, reset and restore overwrites: clone what you keep. No other result is ever
        reused.
        """
        shape = self.observation_shape
        return self._result(_native.Swarm.observations, shape, self.observation_dtype, keeps=False)

    def addresses(self, items: Addresses | Iterable[Item]) -> Addresses:
        """Returns a list of addresses with its names looked up in the swarm's symbols, for repeated use."""
        return items if isinstance(items, Addresses) else Addresses(items, self.symbols)

    def gather(self, addresses: Addresses | Iterable[Item]) -> Array:
        """Reads a list of bytes from every env, as [envs, bytes] of uint8. Reading has no side effect."""
        listed = self.addresses(addresses)
        return self._result(
            lambda native, there: native.gather(listed._native, there), (len(listed),), "uint8"
        )

    def scatter(
        self, addresses: Addresses | Iterable[Item], values: Array, mask: Array | None = None
    ) -> None:
        """Writes a list of bytes in every env, or in those of a mask. `values` is [envs, bytes] or [bytes].

        A write below 0x8000 goes to the mapper, and one to an I/O register has that register's effect.
        """
        listed, rows = self.addresses(addresses), checked(self._library, values, "uint8", "values")
        if tuple(rows.shape) not in ((len(listed),), (self.envs, len(listed))):
            needed = f"({len(listed)},) or ({self.envs}, {len(listed)})"
            raise ValueError(f"the values have the shape {tuple(rows.shape)}, and must have {needed}")
        inputs = _to_native(rows), self._mask(mask)
        with self._changing() as native:
            native.scatter(listed._native, *inputs)

    def hits(self) -> Array:
        """Returns how often each watchpoint was hit in the last step, as [envs, watchpoints] of int32."""
        return self._result(_native.Swarm.hits, (len(self.watchpoints),), "int32")

    def captures(self) -> Array:
        """Returns the bytes that the watchpoints captured in the last step, as [envs, bytes] of uint8.

        A row has each watchpoint's bytes in turn: those of its last hit, or zeros if it had none.
        """
        return self._result(_native.Swarm.captures, (self._captured,), "uint8")

    def read_memory(self, env: int, start: int, stop: int) -> bytes:
        """Returns one env's bytes from `start` up to but excluding `stop`, in the banks now switched in."""
        if not 0 <= start <= stop <= 0x10000:
            raise ValueError(f"{start:#x} to {stop:#x} is no range within 0 to 0x10000")
        return self._native.read_memory(self._env(env), start, stop - 1) if start < stop else b""

    def write_memory(self, env: int, address: Address, data: bytes | Sequence[int]) -> None:
        """Writes `data` to one env's memory from `address` on, with the same effects as `scatter`."""
        self.scatter([Span(address, len(data))], data, np.arange(self.envs) == self._env(env))

    def screen(self, env: int = 0) -> NDArray[np.uint8]:
        """Returns the last frame that an env drew, as [144, 160] greys in NumPy, whatever the observation."""
        return np.frombuffer(self._native.screen(self._env(env)), np.uint8).reshape(144, 160)

    def status(self, env: int = 0) -> Status:
        """Returns one env's registers and clock, and whether it runs, sleeps or has locked up."""
        registers, activity, interrupts_enabled, clocks, frames = self._native.status(self._env(env))
        return Status(
            registers=dict(zip([*"afbcdehl", "sp", "pc"], registers)),
            activity=activity,
            interrupts_enabled=interrupts_enabled,
            clocks=clocks,
            frames=frames,
        )

    def serial_output(self, env: int = 0) -> bytes:
        """Returns the bytes that an env has sent through its serial port, up to the last 1,024."""
        return self._native.serial_output(self._env(env))

    def state_sha256(self) -> str:
        """Returns a SHA-256 of all the envs' states, without their pictures, in hexadecimal."""
        return self._native.state_sha256()

    def all_sections_sha256(self) -> str:
        """Returns a SHA-256 of everything in all the envs' states, pictures too, in hexadecimal.

        Use it to compare two swarms. It changes when a release adds to the state, so store
        `state_sha256` instead.
        """
        return self._native.all_sections_sha256()

    def save_state(self, env: int = 0) -> State:
        """Returns a copy of one env's state, with its picture and its cartridge's RAM."""
        return self._native.save_state(self._env(env))

    def load_state(self, env: int, state: State | Source) -> None:
        """Replaces one env's state, and with it the env's picture and observation.

        Raises ValueError if the state is not valid for the swarm's cartridge.
        """
        with self._changing() as native:
            native.load_state(self._env(env), _read(State, state))

    def set_start_state(self, state: State | Source | Sequence[State | Source]) -> None:
        """Sets the state that a reset returns to, or a list of states to pick from, without resetting."""
        self._native.set_start_states(_states(state))

    def battery(self, env: int = 0) -> Battery:
        """Returns the battery-backed RAM of one env's cartridge, with its clock if it has one.

        Raises ValueError if the cartridge has neither.
        """
        return self._native.battery(self._env(env))

    def load_battery(self, env: int, battery: Battery | Source) -> None:
        """Replaces the battery-backed RAM and clock of one env.

        Most games read their save only at power-on: for those, pass `battery` to the constructor. Raises
        ValueError if the save does not fit the cartridge.
        """
        with self._changing() as native:
            native.load_battery(self._env(env), _read(Battery, battery))

    def slot(self, slot: int) -> State:
        """Returns a copy of the state in one slot of the pool."""
        return self._native.slot(_index(slot, self.slots, "slot"))

    def set_slot(self, slot: int, state: State | Source) -> None:
        """Puts a state into one slot of the pool."""
        self._native.set_slot(_index(slot, self.slots, "slot"), _read(State, state))

    def save_slots(self, envs: Array) -> None:
        """Saves envs into the pool. `envs` gives for each slot the env to save, or -1 to leave the slot."""
        given = self._row(envs, "int32", "envs")
        with self._ordered() as native:
            native.save_slots(given)

    def restore(self, slots: int | Array, mask: Array | None = None) -> None:
        """Restores envs from the pool of states.

        If `slots` is one number, that slot goes to every env, or to the envs in `mask`. If it is an array, it
        gives for each env the slot to restore, or -1 to leave the env as it is.
        """
        if isinstance(slots, Integral):
            slot, given = _index(int(slots), self.slots, "slot"), self._mask(mask)
            with self._changing() as native:
                native.restore_where(slot, b"\1" * self.envs if given is None else given)
        elif mask is not None:
            raise ValueError("a mask goes with one slot; in an array of slots, -1 leaves an env as it is")
        else:
            given = self._row(slots, "int32", "slots")
            with self._changing() as native:
                native.restore(given)

    def copy_envs(self, sources: Array) -> None:
        """Copies envs over each other. `sources` gives for each env the env to copy, or -1 to leave it.

        All the sources are read before any env is written, so two envs can change places.
        """
        given = self._row(sources, "int32", "sources")
        with self._changing() as native:
            native.copy_envs(given)

    def start_recording(self, env: int = 0) -> None:
        """Begins recording an env's steps, until the env is reset, restored or written to.

        Meanwhile, each call that is given an array on the GPU waits for the GPU.
        """
        self._native.start_recording(self._env(env))

    def stop_recording(self, env: int = 0) -> Recording:
        """Ends the recording of an env, and returns it. Raises ValueError if none has been started."""
        return self._native.stop_recording(self._env(env))

    @property
    def _native(self) -> _native.Swarm:
        if self._handle is None:
            raise ValueError("the swarm has been closed")
        if self._process != os.getpid():
            raise RuntimeError(
                "a swarm's threads and GPU do not survive a fork: build it in the process that uses it, "
                'and start processes with multiprocessing\'s "spawn" method'
            )
        if self._handle.is_busy():
            raise RuntimeError("the swarm is in a call from another thread, and takes one call at a time")
        return self._handle

    def _changing(self) -> AbstractContextManager[Any]:
        """Like `_ordered`, but also counts the call as one that may change the envs."""
        self._changes += 1
        return self._ordered()

    @contextmanager
    def _ordered(self) -> Iterator[Any]:
        """Orders a call after the caller's work so far, and before its later work.

        The caller must have made its arrays before, and hold them until after, so that their memory is not
        reused while the swarm reads it.
        """
        native = self._native
        stream = None if self._library.gpu is None else self._library.stream()
        if stream is not None:
            native.wait_for_stream(stream)
        try:
            yield native
        finally:
            if stream is not None:
                native.make_stream_wait(stream)
            elif self._library.gpu is not None:
                native.synchronize()

    def _result(
        self, read: Callable[[Any, bool], Any], row: tuple[int, ...], dtype: str, keeps: bool = True
    ) -> Array:
        """Returns the result of `read`, with a row for each env. If the caller `keeps` it, it is a copy."""
        library, native, shape = self._library, self._native, (self.envs, *row)
        if 0 in shape:
            return library.from_numpy(np.zeros(shape, dtype))
        if library.gpu is None:
            return library.from_numpy(np.frombuffer(read(native, False), dtype).reshape(shape))
        with self._ordered():
            lent = read(native, True)
        array = library.borrow(lent)
        if keeps:
            array = library.copy(array)
            # The next result goes to the same place, perhaps for another stream.
            if (stream := library.stream()) is not None:
                native.wait_for_stream(stream)
        return array

    def _row(self, values: Array | None, dtype: str, what: str) -> object:
        if values is None:
            return None
        row = checked(self._library, values, dtype, what)
        if row.ndim != 1:
            raise ValueError(f"{what} must have one axis, and have the shape {tuple(row.shape)}")
        return _to_native(row)

    def _mask(self, mask: Array | None) -> object:
        return self._row(mask, "bool", "a mask's elements")

    def _env(self, env: int) -> int:
        return _index(env, self.envs, "env")


def _to_native(array: Array) -> object:
    """Returns an array in the form that the native half takes: bytes on the host, or unchanged on a GPU."""
    return array.tobytes() if isinstance(array, np.ndarray) else array


def _index(index: int, count: int, what: str) -> int:
    if not hasattr(index, "__index__"):
        raise TypeError(f"give the number of the {what}, not {index!r}")
    if not 0 <= index < count:
        raise IndexError(f"there is no {what} {index}: the swarm has {count}")
    return index
