"""Reusing freed memory. glibc hands each large tensor back to the system, which then clears its pages anew."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -2, -3, -4
_KEEPING = {_MMAP_MAX: 0, _TRIM_THRESHOLD: 2**31 - 1, _TOP_PAD: 64 << 20}
"""A thread's memory comes in heaps of 64 MB. Only a pad of that size stops glibc from unmapping the empty ones."""
_USUAL = {_MMAP_MAX: 65536, _MMAP_THRESHOLD: 32 << 20, _TRIM_THRESHOLD: 64 << 20, _TOP_PAD: 128 << 10}
"""glibc's defaults, with the thresholds that it reaches by itself in a program with large arrays."""


@contextmanager
def reusing_freed_memory() -> Iterator[None]:
    """Keep what is freed in this block, for work that allocates the same large tensors again and again.

    Afterwards, glibc may still hold up to 64 MB for each thread, which later threads use.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    for setting in _KEEPING.items():
        libc.mallopt(*setting)
    try:
        yield
    finally:
        for setting in _USUAL.items():
            libc.mallopt(*setting)
        libc.malloc_trim(0)
