"""The sections that compare the tcp provider with a bare socket, UCX and libfabric, on loopback."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import plot
from figures import Contender, Contest, at_least, at_most, below
from programs import bare_socket, dat_perf, helper, libfabric, ucx
from runner import Setup

MIB = 1 << 20
OPERATIONS = ("send", "write", "read")
PLOTTED_SIZES = (8, 64, 512, 4 << 10, 16 << 10, 64 << 10, 256 << 10, MIB)


def latency(setup: Setup) -> None:
    """8-byte send, polling"""
    contest = Contest(setup.rounds, {
        "redapl": dat_perf(setup, "send-lat", 8),
        "polled socket": bare_socket(setup, "latency", "poll", 8),
        **{f"UCX {test}": ucx(setup, test, 8) for test in ("tag_lat", "ucp_am_lat")},
        **{f"libfabric {name}": libfabric(setup, name, 8) for name in ("tcp", "net")}})
    title = "8-byte send, polling"
    contest.compare(f"{title}, us", "median_us", "redapl", "polled socket", at_most(1.15))
    contest.compare(f"{title}, us", "median_us", "redapl", contest.best("UCX", "median_us", min),
                    below(1))
    # fi_pingpong prints only a mean.
    for peer in "libfabric tcp", "libfabric net":
        contest.compare(f"{title}, mean us", "mean_us", "redapl", peer, below(1))


def stream(setup: Setup) -> None:
    """1 MiB sends, writes and reads"""
    figure = "mib_per_second"
    contest = Contest(setup.rounds, {
        **{name: dat_perf(setup, f"{name}-bw", MIB) for name in OPERATIONS},
        "socket, polled": bare_socket(setup, "stream", "poll", MIB),
        "socket, blocking": bare_socket(setup, "stream", "block", MIB),
        "UCX tag_bw": ucx(setup, "tag_bw", MIB)})
    for name in OPERATIONS:
        contest.compare(f"1 MiB {name}s, MiB/s", figure, name, contest.best("socket", figure, max),
                        at_least(0.95))
    contest.compare("1 MiB sends, MiB/s", figure, "send", "UCX tag_bw", None)


def rate(setup: Setup) -> None:
    """pipelined 8-byte sends"""
    contest = Contest(setup.rounds, {
        "redapl": dat_perf(setup, "send-bw", 8),
        **{f"UCX {test}": ucx(setup, test, 8) for test in ("tag_bw", "ucp_am_bw")}})
    contest.compare("8-byte sends a second", "per_second", "redapl",
                    contest.best("UCX", "per_second", max), at_least(3))


def memory(setup: Setup) -> None:
    """8-byte write ping-pong, spinning on memory"""
    contest = Contest(setup.rounds, {"redapl": dat_perf(setup, "write-lat", 8, "--mode", "memory"),
                                     "UCX ucp_put_lat": ucx(setup, "ucp_put_lat", 8)})
    contest.compare("8-byte write, spinning on memory, us", "median_us", "redapl",
                    "UCX ucp_put_lat", at_most(2))


def wait(setup: Setup) -> None:
    """8-byte send, asleep in dat_evd_wait"""
    contest = Contest(setup.rounds, {"redapl": dat_perf(setup, "send-lat", 8, "--mode", "wait"),
                                     "blocking socket": bare_socket(setup, "latency", "block", 8)})
    contest.compare("8-byte send, asleep, us", "median_us", "redapl", "blocking socket",
                    at_most(1.3))


def crowd(setup: Setup) -> None:
    """8-byte send with 1000 idle connections on the EVD"""
    for mode, how in ("poll", "polling"), ("wait", "asleep"):
        send = partial(dat_perf, setup, "send-lat", 8, "--mode", mode)
        contest = Contest(setup.rounds, {"crowd": send("--idle", 1000), "redapl, alone": send()})
        contest.compare(f"8-byte send, {how}, 1000 idle connections, us", "median_us", "crowd",
                        "redapl, alone", at_most(1.2))


def idle(setup: Setup) -> None:
    """the CPU that an idle adapter uses"""
    contest = Contest(setup.rounds,
                      {"redapl": helper(setup, setup.libraries, "footprint", "idle", "tcp-lo")})
    contest.state("idle adapter, wake-ups a second", "wakeups", "redapl", at_most(0))
    # The program's own sleep takes some tens of microseconds.
    contest.state("idle process, us of CPU a second", "cpu_us", "redapl", at_most(200))


def sweep(setup: Setup, figure: str, series: dict[str, Callable[[int], Contender]]) -> plot.Series:
    contests = {size: Contest(setup.rounds, {name: make(size) for name, make in series.items()})
                for size in PLOTTED_SIZES}
    return {name: {size: contest.median(name, figure) for size, contest in contests.items()}
            for name in series}


def draw(setup: Setup) -> None:
    """the plot of latency and bandwidth against size"""
    brief = replace(setup, seconds=setup.seconds / 2, rounds=max(1, setup.rounds // 5))
    latencies = sweep(brief, "mean_us", {
        "redapl send": partial(dat_perf, brief, "send-lat"),
        "bare socket": partial(bare_socket, brief, "latency", "poll"),
        "UCX tag": partial(ucx, brief, "tag_lat"),
        "libfabric net": partial(libfabric, brief, "net")})
    bandwidths = sweep(brief, "mib_per_second", {
        **{f"redapl {name}": partial(dat_perf, brief, f"{name}-bw") for name in OPERATIONS},
        "bare socket": partial(bare_socket, brief, "stream", "poll"),
        "UCX tag": partial(ucx, brief, "tag_bw")})
    setup.plot.write_text(plot.svg({"Mean one-way latency on loopback, microseconds": latencies,
                                    "Bandwidth on loopback, MiB/s": bandwidths}))


TITLE = "tcp on loopback"
SECTIONS = {"latency": latency, "stream": stream, "rate": rate, "memory": memory, "wait": wait,
            "crowd": crowd, "idle": idle, "plot": draw}
