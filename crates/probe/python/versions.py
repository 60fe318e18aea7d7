"""Prints Python's version, then PyTorch's if it is installed. It imports no PyTorch."""

import platform
from importlib import metadata

print(platform.python_version())
try:
    print(metadata.version("torch"))
except metadata.PackageNotFoundError:
    pass
