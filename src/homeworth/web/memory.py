"""Keeping the memory flat: glibc holds on to each thread's freed blocks, and decoded photos are large."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_heaps() -> None:
    """Let all threads use two heaps, instead of one each. Call it before threads are started."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 2)


def give_back() -> None:
    """Return freed memory to the system."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
