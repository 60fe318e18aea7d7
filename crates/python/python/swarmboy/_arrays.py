"""What differs between NumPy, PyTorch, CuPy and JAX. Each is imported only when it is asked for."""

from __future__ import annotations

import importlib
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""An array of the swarm's library. As an argument, it may also be a NumPy array or a list."""


class Library:
    """The array operations of NumPy, which the other libraries override where they differ.

    `gpu` is the ordinal of the arrays' GPU, or None if they are on the host.
    """

    module_name = "numpy"

    def __init__(self, gpu: int | None) -> None:
        self.module: Any = importlib.import_module(self.module_name)
        self.gpu = gpu

    def is_on_gpu(self, array: object) -> bool:
        """Returns whether `array` is one of this library's arrays on a GPU, and the swarm runs on one too."""
        return False

    def stream(self) -> int | None:
        """Returns the handle of the caller's current stream, or None if the library exposes none."""
        return None

    def from_numpy(self, array: np.ndarray[Any, Any]) -> Array:
        return self.module.asarray(array)

    def to_numpy(self, array: Array) -> np.ndarray[Any, Any]:
        return np.asarray(array)

    def borrow(self, exporter: object) -> Array:
        return self.module.from_dlpack(exporter)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def cast(self, array: Array, dtype: str) -> Array:
        """Returns the values of `array` as a contiguous array of `dtype`."""
        return self.module.ascontiguousarray(array, dtype)


class Torch(Library):
    module_name = "torch"

    def is_on_gpu(self, array: object) -> bool:
        return self.gpu is not None and isinstance(array, self.module.Tensor) and array.is_cuda

    def stream(self) -> int:
        return int(self.module.cuda.current_stream(self.gpu).cuda_stream)

    def from_numpy(self, array: np.ndarray[Any, Any]) -> Array:
        return self.module.as_tensor(array, device="cpu" if self.gpu is None else f"cuda:{self.gpu}")

    def to_numpy(self, array: Array) -> np.ndarray[Any, Any]:
        return np.asarray(array.detach().cpu() if isinstance(array, self.module.Tensor) else array)

    def copy(self, array: Array) -> Array:
        return array.clone()

    def cast(self, array: Array, dtype: str) -> Array:
        return array.detach().to(getattr(self.module, dtype)).contiguous()


class CuPy(Library):
    module_name = "cupy"

    def is_on_gpu(self, array: object) -> bool:
        return self.gpu is not None and isinstance(array, self.module.ndarray)

    def stream(self) -> int:
        with self.module.cuda.Device(self.gpu):
            return int(self.module.cuda.get_current_stream().ptr)

    def from_numpy(self, array: np.ndarray[Any, Any]) -> Array:
        with self.module.cuda.Device(self.gpu):
            return self.module.asarray(array)

    def to_numpy(self, array: Array) -> np.ndarray[Any, Any]:
        return np.asarray(self.module.asnumpy(array))


class Jax(Library):
    """JAX, whose arrays are immutable and whose streams are private, so it gets copies and the host waits."""

    module_name = "jax.numpy"

    def is_on_gpu(self, array: object) -> bool:
        is_own = self.gpu is not None and isinstance(array, self.module.ndarray)
        return is_own and all(device.platform == "gpu" for device in array.devices())  # type: ignore[attr-defined]

    def borrow(self, exporter: object) -> Array:
        return self.module.array(self.module.from_dlpack(exporter), copy=True).block_until_ready()

    def copy(self, array: Array) -> Array:
        return array

    def cast(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype)


LIBRARIES = {"numpy": Library, "torch": Torch, "cupy": CuPy, "jax": Jax}


def checked(library: Library, array: Array, dtype: str, what: str) -> Array:
    """Returns an array of integers as `dtype`: on the GPU if it is there, and otherwise in NumPy.

    In NumPy, a value that does not fit raises ValueError.
    """
    is_on_gpu = library.is_on_gpu(array)
    if not is_on_gpu:
        array = library.to_numpy(np.frombuffer(array, np.uint8) if isinstance(array, bytes) else array)
    if 0 not in array.shape and not any(kind in str(array.dtype) for kind in ("int", "bool")):
        raise TypeError(f"{what} must be integers or booleans, not {array.dtype}")
    if dtype == "int32" and "bool" in str(array.dtype):
        raise TypeError(f"{what} must be numbers, and these are a mask")
    if is_on_gpu:
        return library.cast(array, dtype)
    converted = array.astype(dtype)
    if (converted != array).any():
        raise ValueError(f"{what} must fit in {dtype}, and {array[converted != array][0]} does not")
    return converted
