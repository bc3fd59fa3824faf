"""Compiles ordinary Python objects with numba, so that rules and problems are written once.

An object is copied into one flat block of memory, and its methods are compiled against that layout and
inlined into each other. Unlike numba's jitclass this can be cached on disk, and counts no references.
"""

from aos.compiler import branches, primitives  # noqa: F401 (registers them with numba)
from aos.compiler.cache import compiled, is_off
from aos.compiler.layout import pack

__all__ = ["compiled", "is_off", "pack"]
