#!/bin/sh
# A Swarmboy gate, packed by `cargo xtask`. It stops at the first step that fails.
# It looks for the outside ROMs in ./roms, and for PyBoy 2.8.1 in $SWARMBOY_PYTHON, ./.venv or python3.
set -eux
pack=$(dirname "$0")
