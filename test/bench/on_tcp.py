"""The sections that compare the tcp provider's shared memory with UCX's and libfabric's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import on_threads
import plot
from figures import Contender, Contest
from programs import dat_perf, helper, libfabric, ucx
from runner import Environment, Setup

MIB = 1 << 20
OPERATIONS = ("send", "write", "read")
PLOTTED_SIZES = (8, 64, 512, 4 << 10, 16 << 10, 64 << 10, 256 << 10, MIB)
OVER_TCP = "redapl, DAPL_TCP_SHM=0"


def without(setup: Setup, setting: str) -> Environment:
    return {**setup.libraries, setting: "0"}


def latency(setup: Setup) -> None:
    """8-byte send, polling"""
    contest = Contest(setup.rounds, {
        "UCX tag_lat": ucx(setup, "tag_lat", 8),
        "redapl": dat_perf(setup, "send-lat", 8),
        "UCX ucp_am_lat": ucx(setup, "ucp_am_lat", 8),
        "libfabric shm": libfabric(setup, "shm", 8)})
    title = "8-byte send, polling"
    contest.compare(f"{title}, us", "median_us", "redapl", contest.best("UCX", "median_us", min))
    # fi_pingpong prints only a mean.
    contest.compare(f"{title}, mean us", "mean_us", "redapl", "libfabric shm")


def stream(setup: Setup) -> None:
    """1 MiB sends, writes and reads"""
    figure = "mib_per_second"
    send = partial(dat_perf, setup, "send-bw", MIB)
    contest = Contest(setup.rounds, {
        **{name: dat_perf(setup, f"{name}-bw", MIB) for name in OPERATIONS},
        "UCX tag_bw": ucx(setup, "tag_bw", MIB),
        "ring": send(environment=without(setup, "DAPL_TCP_SHM_PULL")),
        OVER_TCP: send(environment=without(setup, "DAPL_TCP_SHM"))})
    for name in OPERATIONS:
        contest.compare(f"1 MiB {name}s, MiB/s", figure, name, "UCX tag_bw")
    contest.compare("1 MiB sends with no process_vm_readv, MiB/s", figure, "ring", OVER_TCP)


def rate(setup: Setup) -> None:
    """pipelined 8-byte sends"""
    contest = Contest(setup.rounds, {
        "UCX tag_bw": ucx(setup, "tag_bw", 8),
        "redapl": dat_perf(setup, "send-bw", 8),
        "UCX ucp_am_bw": ucx(setup, "ucp_am_bw", 8)})
    contest.compare("8-byte sends a second", "per_second", "redapl",
                    contest.best("UCX", "per_second", max))


def beside_tcp(setup: Setup, title: str, test: str, mode: str) -> None:
    run = partial(dat_perf, setup, test, 8, "--mode", mode)
    contest = Contest(setup.rounds, {"redapl": run(),
                                     OVER_TCP: run(environment=without(setup, "DAPL_TCP_SHM"))})
    contest.compare(title, "median_us", "redapl", OVER_TCP)


def memory(setup: Setup) -> None:
    """8-byte write ping-pong, spinning on memory"""
    beside_tcp(setup, "8-byte write, spinning on memory, us", "write-lat", "memory")


def wait(setup: Setup) -> None:
    """8-byte send, asleep in dat_evd_wait"""
    beside_tcp(setup, "8-byte send, asleep, us", "send-lat", "wait")


def crowd(setup: Setup) -> None:
    """8-byte send with 1000 idle connections on the EVD"""
    for mode, how in ("poll", "polling"), ("wait", "asleep"):
        send = partial(dat_perf, setup, "send-lat", 8, "--mode", mode)
        contest = Contest(setup.rounds, {"crowd": send("--idle", 1000), "redapl, alone": send()})
        contest.compare(f"8-byte send, {how}, 1000 idle connections, us", "median_us", "crowd",
                        "redapl, alone")


def idle(setup: Setup) -> None:
    """the CPU that an idle adapter uses"""
    contest = Contest(setup.rounds,
                      {"redapl": helper(setup, setup.libraries, "footprint", "idle", "tcp-lo")})
    contest.state("idle adapter, wake-ups a second", "wakeups", "redapl")
    # The program's own sleep takes some tens of microseconds.
    contest.state("idle process, us of CPU a second", "cpu_us", "redapl")


def target(setup: Setup) -> on_threads.Target:
    return on_threads.Target(setup, "tcp-lo", {"redapl": setup.libraries})


def two_threads(setup: Setup) -> None:
    """two threads against one, with an EVD each and with one for both"""
    on_threads.two_threads(target(setup))


def waiters(setup: Setup) -> None:
    """CPU for each message, with 200 waiting threads against 2"""
    on_threads.many_waiters(target(setup))


def evds(setup: Setup) -> None:
    """one thread with an EVD for each endpoint, against one for all"""
    on_threads.several_evds(target(setup))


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
        "UCX tag": partial(ucx, brief, "tag_lat"),
        "libfabric shm": partial(libfabric, brief, "shm")})
    bandwidths = sweep(brief, "mib_per_second", {
        **{f"redapl {name}": partial(dat_perf, brief, f"{name}-bw") for name in OPERATIONS},
        "UCX tag": partial(ucx, brief, "tag_bw")})
    setup.plot.write_text(plot.svg({"Mean one-way latency on one host, microseconds": latencies,
                                    "Bandwidth on one host, MiB/s": bandwidths}))


TITLE = "tcp on one host, through shared memory"
SECTIONS = {"latency": latency, "stream": stream, "rate": rate, "memory": memory, "wait": wait,
            "crowd": crowd, "idle": idle, "threads": two_threads, "waiters": waiters, "evds": evds,
            "plot": draw}
