"""Clocks, and what /proc says of a process."""

import mmap
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

MIB = 1 << 20
now = time.monotonic


def timed(*argv: object, env: dict[str, str] | None = None) -> tuple[float, bytes]:
    """The seconds that a command takes, and its output. It must succeed."""
    started = now()
    done = subprocess.run([str(word) for word in argv], env=env, capture_output=True, check=False)
    seconds = now() - started
    if done.returncode != 0:
        raise RuntimeError(f"{argv} ended with {done.returncode}: {done.stderr.decode()[-2000:]}")
    return seconds, done.stdout


def until(condition: Callable[[], object], limit: float = 120, pause: float = 0.01) -> float:
    """The seconds until the condition holds."""
    started = now()
    while not condition():
        if now() - started > limit:
            raise TimeoutError(f"waited {limit} s in vain")
        time.sleep(pause)
    return now() - started


def require(holds: object, complaint: str) -> None:
    """Checks a result; unlike `assert`, whatever Python's flags are."""
    if not holds:
        raise RuntimeError(complaint)


def memory_mib(pid: int, field: str = "VmRSS") -> float:
    """Resident memory; VmHWM is its peak."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field + ":")) / 1024


def cpu_seconds(pid: int) -> float:
    """Of the threads that the process has now, to the nanosecond."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def touch_free_memory(mebibytes: int) -> None:
    """A virtual machine may give its host the memory that has been free for a few seconds. Getting
    that back can take longer than the transfer that fills it, whichever program is timed.
    The page cache takes both single pages and large blocks, which have free lists of their own."""
    size = mebibytes * MIB
    with (
        mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_POPULATE),
        mmap.mmap(-1, size, mmap.MAP_PRIVATE) as blocks,
    ):
        blocks.madvise(mmap.MADV_HUGEPAGE)
        blocks[:: mmap.PAGESIZE] = bytes(size // mmap.PAGESIZE)


def make_large_file(path: Path, mebibytes: int) -> Path:
    """Incompressible, unlike any other, on the disk, and in the page cache."""
    block = os.urandom(MIB)
    with path.open("wb") as file:
        for _ in range(mebibytes):
            file.write(block)
    os.sync()
    return path


def make_small_files(folder: Path, count: int, size: int = 4096) -> Path:
    """Unlike any others, on the disk, and in the page cache."""
    folder.mkdir()
    for number in range(count):
        (folder / str(number)).write_bytes(os.urandom(size))
    os.sync()
    return folder
