#!/bin/sh
# A Swarmboy gate, packed by `cargo xtask`. It stops at the first step that fails.
set -eux
pack=$(dirname "$0")
