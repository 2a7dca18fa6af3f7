"""MPI ping-pong between two workers, through the relay and TLS, beside MPICH over plain TCP."""

import os
import statistics
from collections.abc import Callable
from pathlib import Path

from .bench import Bench, note, rounded
from .measuring import MIB, require, timed
from .networks import lan
from .plots import plot
from .pool import Pool

SIZES = [8, 64, 512, 4096, 32768, MIB // 4, MIB, 4 * MIB, 16 * MIB]
GIGABIT = ["tbf", "rate", "1gbit", "burst", "128kb", "latency", "20ms"]
OURS, THEIRS = "P2HP", "MPICH over TCP"

Rounds = dict[int, int]  # for each size
Seconds = dict[int, float]  # one way


def rounds_for(bytes_per_size: int, least: int) -> Rounds:
    return {size: min(max(bytes_per_size // size, least), 3000) for size in SIZES}


def words_of(rounds: Rounds) -> list[int]:
    return [number for pair in rounds.items() for number in pair]


def measure(
    bench: Bench, rounds: Rounds, runs: dict[str, Callable[[], bytes]], carried: Callable[[], int]
) -> dict[str, Seconds]:
    """Medians. `carried` counts bytes on the network, which no message may bypass."""
    times: dict[str, list[list[float]]] = {name: [] for name in runs}
    payload = 2 * sum(size * count for size, count in rounds.items())
    for _ in range(bench.runs):
        for name, launch in runs.items():
            before = carried()
            times[name].append([float(word) for word in launch().split()])
            legs = (carried() - before) / payload
            require(legs >= (2 if name == OURS else 1), f"{name} crossed {legs:.2f} links")
            note(f"  {name}, us: {' '.join(rounded(1e6 * time) for time in times[name][-1])}")
    return {
        name: dict(zip(rounds, map(statistics.median, zip(*rows, strict=True)), strict=True))
        for name, rows in times.items()
    }


def with_p2hp(pool: Pool, rounds: Rounds) -> bytes:
    return pool.server.timed("p2hp-mpiexec", "-n", 2, "./ours", *words_of(rounds))[1]


def with_mpich(device: str, *arguments: object) -> bytes:
    tcp_only = {"MPIR_CVAR_NOLOCAL": "1", "UCX_TLS": "tcp,self", "UCX_NET_DEVICES": device}
    launch = [
        "timeout",
        120,
        "mpiexec.mpich",
        "-launcher",
        "fork",
        "-hosts",
        "127.0.0.1",
        "-iface",
        "lo",
    ]
    return timed(*launch, "-bind-to", "core", *arguments, env=os.environ | tcp_only)[1]


def on_loopback(bench: Bench) -> dict[str, Seconds]:
    rounds = rounds_for(128 * MIB, least=60)
    with Pool() as pool:
        runs = {
            OURS: lambda: with_p2hp(pool, rounds),
            THEIRS: lambda: with_mpich("lo", "-n", 2, "./theirs", *words_of(rounds)),
        }
        table = Path("/proc/net/dev")
        return measure(
            bench, rounds, runs, lambda: int(table.read_text().split("lo:")[1].split()[0])
        )


def on_gigabit(bench: Bench) -> dict[str, Seconds]:
    """The relay and each rank have a link of their own to one switch."""
    rounds = rounds_for(16 * MIB, least=3)
    with (
        lan(3) as hosts,
        Pool(workers=0, listen=f"{hosts[0].address}:7427", server_prefix=hosts[0].enter) as pool,
    ):
        for number, host in enumerate(hosts[1:]):
            pool.join(f"pc{number}", "--slots", 1, "--always", prefix=host.enter)
        for host in hosts:
            host.shape(GIGABIT)
        # UCX looks for its devices in /sys, which shows the network of whoever mounted it.
        own_sys = ["unshare", "--mount", "sh", "-c", 'mount -t sysfs none /sys; exec "$@"', "sh"]
        one, other = (
            ["-n", 1, *host.enter, *own_sys, "./theirs", *words_of(rounds)] for host in hosts[1:]
        )
        runs = {
            OURS: lambda: with_p2hp(pool, rounds),
            THEIRS: lambda: with_mpich("eth0", *one, ":", *other),
        }
        return measure(bench, rounds, runs, lambda: sum(host.sent() for host in hosts))


def rates(times: dict[str, Seconds], size: int) -> dict[str, float]:
    return {name: size / seconds[size] / 1e6 for name, seconds in times.items()}


def draw(path: Path, networks: dict[str, dict[str, Seconds]]) -> None:
    with plot(path, "MPI ping-pong: bandwidth against message size") as axes:
        for (network, times), line in zip(networks.items(), ("-", "--"), strict=True):
            for name, colour in ((OURS, "#4878a8"), (THEIRS, "#888888")):
                figures = [rates(times, size)[name] for size in SIZES]
                axes.loglog(SIZES, figures, "o" + line, color=colour, label=f"{name}, {network}")
        axes.set_xticks([8, 128, 4096, MIB // 8, MIB, 16 * MIB])
        axes.set_xticklabels(["8 B", "128 B", "4 KiB", "128 KiB", "1 MiB", "16 MiB"])
        axes.minorticks_off()
        axes.set_ylabel("MB/s")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.legend(loc="lower right", frameon=False)


def run(bench: Bench) -> None:
    source = Path(__file__).with_name("ping_pong.c")
    timed("p2hp-mpicc", "-O2", source, "-o", "ours")
    timed("mpicc.mpich", "-O2", source, "-o", "theirs")
    loopback, gigabit = on_loopback(bench), on_gigabit(bench)

    latency = {name: 1e6 * seconds[8] for name, seconds in loopback.items()}
    work = f"MPI, 8 B on loopback: {rounded(latency[OURS])} us; MPICH {rounded(latency[THEIRS])}"
    bench.at_most(work, latency[OURS] / latency[THEIRS], 30, "times as long")
    for where, times, target in (("on loopback", loopback, 10), ("at 1 Gbit/s", gigabit, 90)):
        rate = rates(times, 16 * MIB)
        work = f"MPI, 16 MiB {where}: {rounded(rate[OURS])} MB/s; MPICH {rounded(rate[THEIRS])}"
        bench.at_least(work, 100 * rate[OURS] / rate[THEIRS], target, "%")
    draw(bench.plots / "mpi.svg", {"loopback": loopback, "1 Gbit/s": gigabit})
