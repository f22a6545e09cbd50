"""The sections that compare the tcp provider with a bare socket, UCX and libfabric, between hosts."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from figures import Contest
from on_tcp import MIB, OPERATIONS
from programs import bare_socket, far_dat_perf, libfabric, ucx
from runner import Network, Setup, run

DEVICE = "link0"
MTUS = (1500, 9000)
OWN_SYSFS = "mount -t sysfs sysfs /sys"  # UCX looks for its devices there


@contextmanager
def far_host(setup: Setup, mtu: int, *netem: str) -> Iterator[Setup]:
    """A second network namespace, which lasts until its shell's input ends."""
    path = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    with subprocess.Popen(["unshare", "--net", "--mount", "sh", "-c", f"{OWN_SYSFS} && echo && read -r _"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        assert shell.stdout
        shell.stdout.readline()
        on_server = ("nsenter", "--net", "--mount", "--root", f"--target={shell.pid}")
        run(["ip", "link", "add", DEVICE, "type", "veth", "peer", "name", DEVICE,
             "netns", shell.pid], path)
        try:
            for node, prefix in (1, ()), (2, on_server):
                run([*prefix, "ip", "address", "add", f"203.0.113.{node}/24", "dev", DEVICE], path)
                run([*prefix, "ip", "link", "set", DEVICE, "mtu", mtu, "up"], path)
                run([*prefix, "ip", "link", "set", "lo", "up"], path)
                if netem:
                    run([*prefix, "tc", "qdisc", "add", "dev", DEVICE, "root", "netem", *netem], path)
            # UCX ignores a device until the kernel reports its carrier, up to a second later.
            for prefix in (), on_server:
                while "state UP" not in run([*prefix, "ip", "link", "show", DEVICE], path):
                    time.sleep(0.05)
            yield replace(setup, network=Network(DEVICE, "203.0.113.2", on_server))
        finally:
            run(["ip", "link", "delete", DEVICE], path)


def latency(setup: Setup) -> None:
    """8-byte send, polling, with each MTU"""
    for mtu in MTUS:
        with far_host(setup, mtu) as link:
            contest = Contest(setup.rounds, {
                "polled socket": bare_socket(link, "latency", "poll", 8),
                **{f"UCX {test}": ucx(link, test, 8) for test in ("tag_lat", "ucp_am_lat")},
                "redapl": far_dat_perf(link, "send-lat", 8),
                **{f"libfabric {name}": libfabric(link, name, 8) for name in ("net", "tcp")}})
        title = f"MTU {mtu}: 8-byte send, polling"
        for peer in "polled socket", contest.best("UCX", "median_us", min):
            contest.compare(f"{title}, us", "median_us", "redapl", peer)
        # fi_pingpong prints only a mean.
        contest.compare(f"{title}, mean us", "mean_us", "redapl",
                        contest.best("libfabric", "mean_us", min))


def compare_streams(link: Setup, title: str, size: int) -> None:
    figure = "mib_per_second"
    contest = Contest(link.rounds, {
        "socket, blocking": bare_socket(link, "stream", "block", size),
        **{name: far_dat_perf(link, f"{name}-bw", size) for name in OPERATIONS},
        "socket, polled": bare_socket(link, "stream", "poll", size)})
    amount = f"{size // MIB} MiB" if size >= MIB else f"{size >> 10} KiB"
    for name in OPERATIONS:
        contest.compare(f"{title}: {amount} {name}s, MiB/s", figure, name,
                        contest.best("socket", figure, max))


def stream(setup: Setup) -> None:
    """64 KiB and 1 MiB sends, writes and reads, with each MTU"""
    for mtu in MTUS:
        with far_host(setup, mtu) as link:
            for size in 64 << 10, MIB:
                compare_streams(link, f"MTU {mtu}", size)


def delay(setup: Setup) -> None:
    """64 KiB and 1 MiB streams at 1 Gbit/s, with 1 ms of delay each way"""
    longer = replace(setup, seconds=max(setup.seconds, 1), rounds=max(1, setup.rounds // 5))
    with far_host(longer, 1500, "delay", "1ms", "rate", "1gbit", "limit", "10000") as link:
        for size in 64 << 10, MIB:
            compare_streams(link, "1 Gbit/s, 1 ms each way", size)


def crowd(setup: Setup) -> None:
    """8-byte send with 1000 idle connections on the EVD"""
    with far_host(setup, 1500) as link:
        for mode, how in ("poll", "polling"), ("wait", "asleep"):
            contest = Contest(setup.rounds, {
                "crowd": far_dat_perf(link, "send-lat", 8, "--mode", mode, "--idle", 1000),
                "redapl, alone": far_dat_perf(link, "send-lat", 8, "--mode", mode)})
            contest.compare(f"8-byte send, {how}, 1000 idle connections, us", "median_us", "crowd",
                            "redapl, alone")


TITLE = "tcp between two hosts: network namespaces on a veth pair"
SECTIONS = {"link-latency": latency, "link-stream": stream, "link-crowd": crowd}
DELAYED_TITLE = "tcp on a link with delay, in an emulated guest"
DELAYED_SECTIONS = {"link-delay": delay}
