"""Targets for the tests of local workers. Light, because every worker imports them."""

import ctypes
import os
import subprocess
import sys
import time

import psutil

from frace.targets import Outcome

loaded = []


def slow_to_start(job):
    if not loaded:
        time.sleep(0.4)
        loaded.append(True)
    time.sleep(job.instance)
    return 1


def obey(job):
    """Does what its instance says."""
    match job.instance:
        case "segfault":
            ctypes.string_at(0)
        case "exit":
            sys.exit(3)
        case "raise":
            raise KeyError("nul\0 \udc80" + "x" * 100_000)
        case "prompt":
            input()
        case "fork and return":
            os.fork()
        case "fork and crash":
            if not os.fork():
                time.sleep(60)
            os._exit(5)
        case "hold the GIL":
            return sum(range(10**15))
        case "sleep":
            time.sleep(60)
        case "pid":
            return Outcome(1, {"pid": os.getpid()})
        case "orphan":
            subprocess.run(["sh", "-c", "true &"], check=True)
            time.sleep(0.2)
        case "zombies":
            return len(psutil.Process().children())
        case ["return", value]:
            return value
        case ["spawn", path, ending]:
            # A child, one in a process group of its own, and a daemon whose parent is gone.
            script = f"sleep 60 & echo $! >> {path}"
            subprocess.run(["sh", "-c", script], check=True)
            subprocess.run(["sh", "-c", script], check=True, process_group=0)
            subprocess.run(["sh", "-c", script], check=True, start_new_session=True)
            time.sleep(60) if ending == "hang" else os._exit(1)
    return 1
