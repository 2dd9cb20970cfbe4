"""How kernels are compiled, and the array types they take."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]

# Kernels index with unsigned integers where numba's check for negative indices would cost. This undoes it.
signed: Callable[[Any], int] = cast(Any, np.int64)

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    # Without inlining, each call of a small helper would count references to its arrays, atomically.
    dispatcher = numba.njit(nogil=True, error_model="numpy", forceinline=True, **options)(function)
    # Numba's cache fails at the first call inside a zip, and right here when no folder is writable.
    if Path(function.__code__.co_filename).is_file():
        with suppress(RuntimeError):
            dispatcher.enable_caching()
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile with strict IEEE arithmetic."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Compile with sums free to be reordered into SIMD lanes. The input must be finite."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "nnan"})
