"""glibc's heap during training on a CPU. Other C libraries are left as they are."""

from __future__ import annotations

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_between_steps() -> None:
    """By default each step's gradients go back to the system, and faulting them in again takes an eighth of a step."""
    if _GLIBC:
        _GLIBC.mallopt(M_TRIM_THRESHOLD, 512 << 20)
        _GLIBC.mallopt(M_MMAP_THRESHOLD, 32 << 20)


def release() -> None:
    """Batches of many shapes leave gigabytes of holes between the kernels that are cached for them."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
