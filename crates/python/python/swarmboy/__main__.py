"""The `swarmboy` command, which pip installs with the package. `python -m swarmboy` runs it too."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command with the process's arguments, and returns its exit code."""
    # Python would note Ctrl-C for later, but no Python code runs until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command([sys.executable, "-m", "swarmboy"], sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
