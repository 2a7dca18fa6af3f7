"""One large file for 20 workers that serve each other, each in a network namespace."""

import hashlib
import os
from pathlib import Path

from .bench import Bench
from .measuring import require, until
from .networks import Host, lan
from .pool import Node, Pool

WORKERS = 20
BYTES = 200_000_000
SHAPE = ["tbf", "rate", "100mbit", "burst", "64kb", "latency", "50ms"]


def spread(file: Path, workers: int, domains: int, shaped: bool) -> tuple[float, float]:
    """The seconds until all have the file, and the copies that Datapool and dispatchers send."""
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    with (
        lan(domains + workers) as hosts,
        Pool(workers=0, listen=f"{hosts[0].address}:7427", server_prefix=hosts[0].enter) as pool,
    ):

        def join(name: str, host: Host, *flags: object, role: str = "worker") -> Node:
            listen = ["--listen", f"{host.address}:7427"]
            return pool.join(name, *listen, *flags, role=role, prefix=host.enter)

        for number, host in enumerate(hosts[1:domains]):
            join(f"lab{number}", host, role="dispatcher")
        nodes = [
            join(f"pc{number}", host, "--slots", 1, "--always")
            for number, host in enumerate(hosts[domains:])
        ]
        placed = {worker["domain"] for worker in pool.server.report("workers")}
        require(len(placed) == min(domains, workers), f"the workers are in {placed}")
        for host in hosts if shaped else []:
            host.shape(SHAPE)
        # The user is beside the Datapool, so the upload crosses no link and is not timed.
        tasks = ["--array", f"1-{workers}", "--input", file]
        pool.server.p2hp("run", "--detach", *tasks, "--", "sleep", 600)
        copies = [node.home / "worker/cache/blobs" / digest for node in nodes]
        seconds = until(lambda: all(copy.exists() for copy in copies), limit=400)
        return seconds, sum(host.sent() for host in hosts[:domains]) / BYTES


def run(bench: Bench) -> None:
    file = Path("large")
    file.write_bytes(os.urandom(BYTES))
    for domains, where in ((1, "one domain"), (4, "four domains")):
        work = f"200 MB to {WORKERS} listening workers in {where}"
        runs = [spread(file, WORKERS, domains, shaped=False) for _ in range(bench.runs)]
        bench.at_most(f"{work}: sent by the servers", max(run[1] for run in runs), 2, "copies")
    alone = bench.median(lambda: spread(file, 1, 1, shaped=True)[0])
    bench.figure("200 MB to one worker at 100 Mbit/s", alone, "s")
    for domains, where in ((1, "one domain"), (4, "four domains")):
        work = f"The same to {WORKERS} in {where}"
        runs = sorted(spread(file, WORKERS, domains, shaped=True) for _ in range(bench.runs))
        seconds, copies = runs[len(runs) // 2]
        bench.at_most(work, seconds / alone, 3, "times as long")
        bench.at_most(f"{work}: sent by the servers", copies, 2, "copies")
