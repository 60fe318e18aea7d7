"""Drives PyBoy for Swarmboy's verify crate.

Each line of input is ``[method, arguments, deadline]``, and each line of output is
``{"ok": value}`` or ``{"error": message}``. Bytes travel as hexadecimal.
"""

from __future__ import annotations

import faulthandler
import io
import json
import os
import sys
import tempfile
import warnings
from typing import Any

BUTTONS = ("right", "left", "up", "down", "a", "b", "select", "start")
HALT = 0x76
HALTED_IN_STATE = 20
"""Where a DMG's state file says whether the processor is halted. No API does."""


class Env:
    """One PyBoy, and the buttons that it holds."""

    def __init__(self, rom: bytes, **options: Any) -> None:
        from pyboy import PyBoy

        # A ROM given as bytes keeps PyBoy from loading and writing files beside it.
        self.pyboy = PyBoy(io.BytesIO(rom), window="null", cgb=False, log_level="CRITICAL", **options)
        self.pyboy.set_emulation_speed(0)
        self.held = 0
        self.serial = ""

    def hold(self, buttons: int) -> None:
        for bit, name in enumerate(BUTTONS):
            if (buttons ^ self.held) >> bit & 1:
                (self.pyboy.button_press if buttons >> bit & 1 else self.pyboy.button_release)(name)
        self.held = buttons

    def state(self) -> bytes:
        file = io.BytesIO()
        self.pyboy.save_state(file)
        return file.getvalue()


class Worker:
    """The methods that can be requested."""

    def __init__(self) -> None:
        self.envs: list[Env] = []

    def identify(self) -> dict[str, str]:
        from importlib import metadata

        import pyboy

        package = metadata.distribution("pyboy")
        direct_url = json.loads(package.read_text("direct_url.json") or "{}")
        installer = (package.read_text("INSTALLER") or "an unknown installer").strip()
        # The part of a URL before an @ may be a password.
        source = direct_url.get("url", "a package index").rpartition("@")[2]
        return {
            "pyboy_version": package.version,
            "pyboy_installed_from": f"{source}, by {installer}",
            "pyboy_path": os.path.dirname(pyboy.__file__),
            "python_version": sys.version.split()[0],
        }

    def start(self, rom: str, boot_rom: str | None, envs: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = None
            if boot_rom is not None:
                path = os.path.join(folder, "boot.bin")
                with open(path, "wb") as file:
                    file.write(bytes.fromhex(boot_rom))
            self.envs = [Env(bytes.fromhex(rom), bootrom=path) for _ in range(envs)]

    def step(self, buttons: list[int], frames: int, hold: int) -> None:
        for env, held in zip(self.envs, buttons):
            for frame in range(frames):
                env.hold(held if frame < hold else 0)
                # Every frame is drawn, since the first that PyBoy draws has its window a line off.
                env.pyboy.tick(1, True)
                env.serial += env.pyboy._serial()

    def registers(self, env: int) -> list[int]:
        pyboy = self.envs[env].pyboy
        r = pyboy.register_file
        # PyBoy leaves a halted processor's PC at the HALT, where hardware has moved on.
        halted = pyboy.memory[r.PC] == HALT and self.envs[env].state()[HALTED_IN_STATE]
        pc = (r.PC + 1) & 0xFFFF if halted else r.PC
        return [r.A, r.F, r.B, r.C, r.D, r.E, r.HL >> 8, r.HL & 0xFF, r.SP, pc]

    def clocks(self, env: int) -> int:
        return int(self.envs[env].pyboy._cycles())

    def read_memory(self, env: int, start: int, size: int) -> str:
        return bytes(self.envs[env].pyboy.memory[start : start + size]).hex()

    def screen(self, env: int) -> str:
        return bytes(self.envs[env].pyboy.screen.ndarray[:, :, 0].tobytes()).hex()

    def serial_output(self, env: int) -> str:
        return self.envs[env].serial.encode("latin-1", "replace").hex()

    def save_state(self, env: int) -> str:
        return self.envs[env].state().hex()


def main() -> None:
    # Nothing in the current folder may stand in for a module, and nothing that a module prints
    # may pass for a reply.
    sys.path[:] = [entry for entry in sys.path if entry]
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    worker = Worker()
    for line in sys.stdin:
        method, arguments, deadline = json.loads(line)
        # If the parent dies while PyBoy hangs, nobody else would end this process.
        faulthandler.dump_traceback_later(min(deadline + 5, 1e6), exit=True)
        try:
            reply = {"ok": getattr(worker, method)(*arguments)}
        except Exception as error:  # noqa: BLE001 - the parent reports it
            reply = {"error": f"{type(error).__name__}: {error}"}
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
