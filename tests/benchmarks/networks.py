"""Networks made of namespaces: one far end behind a delay, and hosts on a switch."""

import itertools
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from .measuring import require, timed

ROUND_TRIP = 0.1
NEAR, FAR = "10.77.0.1", "10.77.0.2"
# The kernel removes a namespace's devices at its leisure, so no name is used twice.
device_names = (f"device{number}" for number in itertools.count())


@contextmanager
def started(*argv: str) -> Iterator[int]:
    """A process that has printed a line to say that it is ready."""
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        try:
            require(process.stdout and process.stdout.readline(), f"{argv[0]} did not start")
            yield process.pid
        finally:
            process.kill()


@contextmanager
def far_network() -> Iterator[list[str]]:
    """Gives the words that run a command at the far end."""
    with (
        started("unshare", "--net", "sh", "-c", "echo; exec sleep infinity") as holder,
        started("delay_line", str(round(500 * ROUND_TRIP)), "near", "far"),
    ):
        there = ["nsenter", "--target", str(holder), "--net"]
        timed("ip", "link", "set", "far", "netns", holder)
        ends = [(["env"], "near", NEAR, FAR), (there, "far", FAR, NEAR)]
        for enter, device, own, other in ends:
            timed(*enter, "ip", "address", "add", own, "peer", other, "dev", device)
            timed(*enter, "ip", "link", "set", device, "txqueuelen", 10_000, "up")
        yield there


@dataclass(frozen=True)
class Host:
    address: str
    cable: str  # its end at the bridge
    enter: list[str]

    def shape(self, shape: Sequence[str]) -> None:
        timed("tc", "qdisc", "add", "dev", self.cable, "root", *shape)
        timed(*self.enter, "tc", "qdisc", "add", "dev", "eth0", "root", *shape)

    def sent(self) -> int:
        table = timed(*self.enter, "cat", "/proc/self/net/dev")[1].decode()
        return int(table.split("eth0:")[1].split()[8])


@contextmanager
def lan(count: int) -> Iterator[list[Host]]:
    bridge = next(device_names)
    timed("ip", "link", "add", bridge, "up", "type", "bridge")
    with ExitStack() as stack:
        stack.callback(timed, "ip", "link", "delete", bridge)
        hosts = []
        for number in range(1, count + 1):
            holder = stack.enter_context(
                started("unshare", "--net", "sh", "-c", "echo; exec sleep infinity")
            )
            enter = ["nsenter", "--target", str(holder), "--net"]
            host = Host(f"10.78.0.{number}", next(device_names), enter)
            peer = ["peer", "name", "eth0", "netns", holder]
            timed("ip", "link", "add", host.cable, "master", bridge, "up", "type", "veth", *peer)
            setup = "ip address add $0/24 dev eth0; ip link set eth0 up; ip link set lo up"
            timed(*enter, "sh", "-ec", setup, host.address)
            hosts.append(host)
        yield hosts
