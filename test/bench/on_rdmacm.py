"""The sections that compare the rdmacm provider with OFA's library. They run in the guest."""

import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import callgrind
from figures import Contender, Contest, at_least, at_most, below
from programs import dat_perf, dtest, dtestcm, helper, perftest
from runner import Environment, Failure, Setup, run

ADAPTER = "ofa-v2-rdma0"


def host() -> str:
    return os.environ["RDMA_VM_ADDRESS"]


@cache
def ofa_libraries() -> Environment:
    providers = sorted(Path("/usr/lib").glob("*/libdaplofa.so.2"))
    if not providers:
        raise Failure("OFA's library is missing: install libdapl2")
    conf = Path(tempfile.gettempdir()) / "ofa-dat.conf"
    conf.write_text(f'{ADAPTER} u2.0 nonthreadsafe default {providers[0]} dapl.2.0 "rdma0 0" ""\n')
    return {"LD_LIBRARY_PATH": str(providers[0].parent), "DAT_OVERRIDE": str(conf)}


@cache
def libraries(setup: Setup) -> dict[str, Environment]:
    """Both sets, after proof that a run path in our programs cannot override the choice."""
    both = {"redapl": setup.libraries, "OFA": ofa_libraries()}
    for name, environment in both.items():
        for program in setup.build / "stage/bin/dat-perf", setup.helper("footprint"):
            loaded = run([program], {**environment, "LD_TRACE_LOADED_OBJECTS": "1"})
            if f"=> {environment['LD_LIBRARY_PATH']}/libdat2.so" not in loaded:
                raise Failure(f"{program} does not load {name}'s libdat2:\n{loaded}")
    return both


def on_both(setup: Setup, contender: Callable[[Environment], Contender]) -> dict[str, Contender]:
    return {name: contender(environment) for name, environment in libraries(setup).items()}


def calls(setup: Setup) -> None:
    """instructions in the post and dequeue calls"""
    def counter(program: str, environment: Environment) -> Contender:
        return partial(callgrind.count, setup.helper(program), ADAPTER, environment)

    contest = Contest(1, {**on_both(setup, partial(counter, "calls")),
                          "1.2": counter("calls-dat1", setup.libraries)})
    rows = {"post_send": "dat_ep_post_send", "post_recv": "dat_ep_post_recv",
            "dequeue_single": "dat_evd_dequeue, one event at a time",
            "dequeue_batched": "dat_evd_dequeue, 16 events waiting",
            "dequeue_empty": "dat_evd_dequeue, empty"}
    for figure, title in rows.items():
        contest.compare(f"{title}, instructions", figure, "redapl", "OFA", below(1))
    contest.compare("the four, one event at a time", "four_single", "redapl", "OFA", at_most(0.5))
    contest.compare("the four, 16 events waiting", "four_batched", "redapl", "OFA", at_most(0.5))
    for figure, title in rows.items():
        contest.compare(f"through libdat.so.1: {title}", figure, "1.2", "OFA", below(1))


def heap(setup: Setup) -> None:
    """heap for an endpoint and for an EVD"""
    contest = Contest(1, on_both(setup, lambda environment: helper(
        setup, environment, "footprint", "heap", ADAPTER)))
    for figure, title, goal in (("endpoint", "default endpoint", at_most(0.5)),
                                ("connected", "the same, connected", None),
                                ("evd", "1024-entry EVD", at_most(0.5))):
        contest.compare(f"{title}, bytes of heap", figure, "redapl", "OFA", goal)


def dtest_latency(setup: Setup) -> None:
    """dtest's send and write ping-pongs"""
    for title, options in ("send", ["-p", "-B", "100"]), ("write", ["-W", "-B", "2000"]):
        # dtest prints only a mean, which a few of the scheduler's pauses decide.
        contest = Contest(3 * setup.rounds, on_both(setup, partial(
            dtest, setup, adapter=ADAPTER, host=host(), options=options)))
        contest.compare(f"dtest {title} ping-pong, mean us", "mean_us", "redapl", "OFA", at_most(1))


def dtestcm_rate(setup: Setup) -> None:
    """dtestcm's connections a second"""
    contest = Contest(setup.rounds, on_both(setup, partial(
        dtestcm, setup, adapter=ADAPTER, host=host())))
    contest.compare("dtestcm, connections a second", "per_second", "redapl", "OFA", at_least(1))
    contest.compare("dtestcm, us to create and connect an endpoint", "created_us", "redapl", "OFA",
                    None)


def beside_perftest(setup: Setup) -> None:
    """dat-perf on both libraries, beside ib_send_lat and ib_write_bw"""
    def compare(title: str, figure: str, test: str, program: str, size: int, count: int) -> None:
        contest = Contest(max(1, setup.rounds // 5), {
            **on_both(setup, lambda environment: dat_perf(setup, test, size, adapter=ADAPTER,
                                                          environment=environment)),
            program: perftest(setup, program, size, count, host())})
        for peer in "OFA", program:
            contest.compare(title, figure, "redapl", peer, None)

    compare("dat-perf 8-byte send, us", "median_us", "send-lat", "ib_send_lat", 8, 5000)
    compare("dat-perf 64 KiB writes, MiB/s", "mib_per_second", "write-bw", "ib_write_bw",
            1 << 16, 1000)


TITLE = "rdmacm on Soft-RoCE, in an emulated guest"
SECTIONS = {"calls": calls, "heap": heap, "dtest": dtest_latency, "dtestcm": dtestcm_rate,
            "perftest": beside_perftest}
