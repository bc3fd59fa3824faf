"""A pickle in a nameless file. Workers map its large arrays into memory, so that they all share one copy."""

import io
import mmap
import os
import pickle
import struct
import tempfile
from collections.abc import Iterable
from typing import IO, Any

ALIGNMENT = 64
_LENGTH = struct.Struct("Q")


def write(pieces: Iterable[Any]) -> IO[bytes]:
    """`pieces` are a pickle and then its buffers. The file vanishes with the last process that holds it."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    for piece in pieces:
        file.write(_LENGTH.pack(len(piece)))
        file.write(bytes(-file.tell() % ALIGNMENT))
        file.write(piece)
    file.flush()
    return file


def read(descriptor: int) -> list[memoryview]:
    """The pieces. What a process writes to them stays its own."""
    memory = memoryview(mmap.mmap(descriptor, os.fstat(descriptor).st_size, access=mmap.ACCESS_COPY))
    pieces, end = [], 0
    while end < len(memory):
        (length,) = _LENGTH.unpack_from(memory, end)
        start = end + _LENGTH.size + -(end + _LENGTH.size) % ALIGNMENT
        end = start + length
        pieces.append(memory[start:end])
    return pieces


def unpickler(pieces: list[memoryview]) -> pickle.Unpickler:
    return pickle.Unpickler(io.BytesIO(pieces[0]), buffers=pieces[1:])
