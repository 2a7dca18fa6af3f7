"""What a program that keeps all cores busy loses beside a volunteer's busy worker."""

import os
import statistics
import subprocess

from .bench import Bench
from .measuring import now, require, until
from .pool import Node, Pool

CORES = os.cpu_count() or 1
SPIN = "while :; do :; done"
# A shared machine's speed changes by more than the goal from one second to the next.
PAIRS_PER_RUN = 8


def owners_work() -> tuple[float, float]:
    """The loops' seconds in all: by the clock, and on a core."""
    started = now()
    loop = ["awk", "BEGIN { for (i = 0; i < 1e8; i++) sum += i }"]
    group = os.posix_spawnp(loop[0], loop, os.environ, setpgroup=0)
    for _ in range(CORES - 1):
        os.posix_spawnp(loop[0], loop, os.environ, setpgroup=group)
    seconds = on_core = 0.0
    for _ in range(CORES):
        _, status, usage = os.wait4(-group, 0)
        require(status == 0, "a loop has failed")
        seconds += now() - started
        on_core += usage.ru_utime + usage.ru_stime
    return seconds, on_core


def await_spinning(tasks: int) -> None:
    count = ["pgrep", "--count", "--runstates", "R", "--full", f"^sh -c {SPIN}"]
    until(lambda: int(subprocess.run(count, capture_output=True, check=False).stdout) == tasks)


def beside_a_worker(user: Node) -> tuple[float, float]:
    job = user.p2hp("run", "--detach", f"--array=1-{CORES}", "--", "sh", "-c", SPIN)
    await_spinning(CORES)
    times = owners_work()
    await_spinning(CORES)
    user.p2hp("cancel", job)
    await_spinning(0)
    return times


def run(bench: Bench) -> None:
    lost, waited = [], []
    with Pool(workers=0) as pool:
        # Otherwise the worker would rest beside the benchmark.
        for preference in ("idle 1s", "cpu 100", "battery yes"):
            Node(pool.folder / "volunteer").p2hp("prefs", *preference.split())
        pool.join("volunteer", "--slots", CORES)
        for _ in range(PAIRS_PER_RUN * bench.runs):
            alone, _ = owners_work()
            beside, on_core = beside_a_worker(pool.server)
            lost.append(100 * (1 - alone / beside))
            waited.append(100 * (1 - on_core / beside))
    loss = statistics.median(lost)
    bench.at_most("The owner's programs lose, beside a busy worker", loss, 3, "%")
    bench.at_most("Their time without a core, for any cause", statistics.median(waited), 3, "%")
