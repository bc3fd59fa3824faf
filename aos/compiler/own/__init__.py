"""Compiles a user's own parts: ordinary Python, with no hints, and with Python's own errors."""

from aos.compiler.own import checks, lists  # noqa: F401 (registers them with numba)
from aos.compiler.own.running import checked_run

__all__ = ["checked_run"]
