"""Workers that are 100 ms away, and a server with a slow disk."""

from functools import partial

from .bench import ROOT, Bench
from .networks import NEAR, ROUND_TRIP, far_network
from .pool import Node, Pool
from .work import folder_to_a_task, subtasks

FILES = 10_000


def far_workers(bench: Bench) -> None:
    with far_network() as there, Pool(listen=f"{NEAR}:0", worker_prefix=there) as far:
        count = 4000
        seconds = bench.median(lambda: subtasks(far.server, count, 0, 10_000))
        busy = 100 * count / 100 / 2 / seconds
        bench.at_least("Far slots' time in subtasks of 10 ms", busy, 90, "%")
        with Pool() as near:
            far_files(bench, far.server, near.server)


def far_files(bench: Bench, far: Node, near: Node) -> None:
    """TCP needs round trips for bytes, so one file of the same bytes is there to compare with."""

    def more_round_trips(count: int, size: int) -> float:
        times = bench.medians(
            far=partial(folder_to_a_task, far, count, size),
            near=partial(folder_to_a_task, near, count, size),
        )
        return (times["far"] - times["near"]) / ROUND_TRIP

    for work, count, size in (
        ("10,000 files of 4 KiB", FILES, 4096),
        ("One file of as many bytes", 1, FILES * 4096),
        ("10,000 files of 40 bytes", FILES, 40),
    ):
        more = more_round_trips(count, size)
        bench.figure(f"{work} to a far task, beyond a near one", more, "round trips")


def slow_disk(bench: Bench) -> None:
    preload = ["env", f"LD_PRELOAD={ROOT}/build/tests/bin/libslow_sync.so"]
    count = 1_000_000
    with Pool() as usual, Pool(server_prefix=preload) as slow:
        rate = bench.medians(
            usual=lambda: count / subtasks(usual.server, count),
            slow=lambda: count / subtasks(slow.server, count),
        )
    share = 100 * rate["slow"] / rate["usual"]
    bench.at_least("The subtask rate that is left with 5 ms more for each sync", share, 50, "%")


def run(bench: Bench) -> None:
    far_workers(bench)
    slow_disk(bench)
