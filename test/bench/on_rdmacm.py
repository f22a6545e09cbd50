"""The sections that compare the RDMA providers with OFA's library. They run in the guest."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import callgrind
import on_threads
from figures import Contender, Contest
from programs import dat_perf, dtest, dtestcm, helper, perftest, threads
from runner import Environment, Failure, Setup, run

ADAPTER = "ofa-v2-rdma0"
SCM, UCM = "ofa-v2-rxe0-1", "ofa-v2-rxe0-1u"
OFA_LINES = {ADAPTER: ("libdaplofa.so.2", "rdma0 0"), SCM: ("libdaploscm.so.2", "rxe0 1"),
             UCM: ("libdaploucm.so.2", "rxe0 1")}


def host() -> str:
    return os.environ["RDMA_VM_ADDRESS"]


@cache
def ofa_libraries() -> Environment:
    providers = sorted(Path("/usr/lib").glob("*/libdaplofa.so.2"))
    if not providers:
        raise Failure("OFA's library is missing: install libdapl2")
    conf = Path(tempfile.gettempdir()) / "ofa-dat.conf"
    folder = providers[0].parent
    conf.write_text("".join(
        f'{adapter} u2.0 nonthreadsafe default {folder / library} dapl.2.0 "{parameter}" ""\n'
        for adapter, (library, parameter) in OFA_LINES.items()))
    return {"LD_LIBRARY_PATH": str(folder), "DAT_OVERRIDE": str(conf)}


@cache
def libraries(setup: Setup) -> dict[str, Environment]:
    """Both sets, after proof that a run path in our programs cannot override the choice."""
    both = {"redapl": setup.libraries, "OFA": ofa_libraries()}
    for name, environment in both.items():
        for program in (setup.build / "stage/bin/dat-perf", setup.helper("footprint"),
                        setup.helper("threads")):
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
        contest.compare(f"{title}, instructions", figure, "redapl", "OFA")
    contest.compare("the four, one event at a time", "four_single", "redapl", "OFA")
    contest.compare("the four, 16 events waiting", "four_batched", "redapl", "OFA")
    for figure, title in rows.items():
        contest.compare(f"through libdat.so.1: {title}", figure, "1.2", "OFA")


def heap(setup: Setup) -> None:
    """heap for an endpoint and for an EVD"""
    contest = Contest(1, on_both(setup, lambda environment: helper(
        setup, environment, "footprint", "heap", ADAPTER)))
    for figure, title in ("connected", "connected default endpoint"), ("evd", "1024-entry EVD"):
        contest.compare(f"{title}, bytes of heap", figure, "redapl", "OFA")


def dtest_latency(setup: Setup) -> None:
    """dtest's send and write ping-pongs"""
    for title, options in ("send", ["-p", "-B", "100"]), ("write", ["-W", "-B", "2000"]):
        # dtest prints only a mean, which a few of the scheduler's pauses decide.
        contest = Contest(3 * setup.rounds, on_both(setup, partial(
            dtest, setup, adapter=ADAPTER, host=host(), options=options)))
        contest.compare(f"dtest {title} ping-pong, mean us", "mean_us", "redapl", "OFA")


def compare_dtestcm(setup: Setup, title: str, adapter: str, fabric: Environment) -> None:
    contest = Contest(setup.rounds, on_both(setup, lambda environment: dtestcm(
        setup, {**environment, **fabric}, adapter, host())))
    contest.compare(f"{title}, connections a second", "per_second", "redapl", "OFA")
    contest.compare(f"{title}, us to create both endpoints and connect them", "created_us",
                    "redapl", "OFA")


def dtestcm_rate(setup: Setup) -> None:
    """dtestcm's connections a second"""
    compare_dtestcm(setup, "dtestcm", ADAPTER, {})


def managers(setup: Setup) -> list[tuple[str, str, Environment]]:
    """The name, adapter and fabric of each. ucm needs a LID, which the InfiniBand model gives."""
    model = {"LD_PRELOAD": str(setup.build / "test/fault/infiniband/libinfiniband-model.so"),
             "IB_MODEL_PKEY": "0xffff", "IB_MODEL_SL": "0"}
    chosen: list[tuple[str, str, Environment]] = [("scm", SCM, {}), ("ucm", UCM, model)]
    for name, adapter, fabric in chosen:
        with tempfile.TemporaryDirectory() as folder:
            run([setup.helper("calls"), adapter], {**setup.libraries, **fabric, "LD_DEBUG": "files",
                                                   "LD_DEBUG_OUTPUT": f"{folder}/trace"})
            if any("librdmacm" in trace.read_text() for trace in Path(folder).iterdir()):
                raise Failure(f"{adapter} is served by rdmacm, not by {name}")
    return chosen


def managers_calls(setup: Setup) -> None:
    """instructions in the same calls on scm and ucm"""
    for name, adapter, fabric in managers(setup):
        contest = Contest(1, on_both(setup, lambda environment: partial(
            callgrind.count, setup.helper("calls"), adapter, {**environment, **fabric})))
        contest.compare(f"{name}: the four, one event at a time", "four_single", "redapl", "OFA")
        contest.compare(f"{name}: the four, 16 events waiting", "four_batched", "redapl", "OFA")


def managers_dtestcm(setup: Setup) -> None:
    """dtestcm on scm and ucm, against OFA's same provider"""
    for name, adapter, fabric in managers(setup):
        compare_dtestcm(setup, f"{name}: dtestcm", adapter, fabric)


def beside_perftest(setup: Setup) -> None:
    """dat-perf on both libraries, beside ib_send_lat and ib_write_bw"""
    def compare(title: str, figure: str, test: str, program: str, size: int, count: int) -> None:
        contest = Contest(max(1, setup.rounds // 5), {
            **on_both(setup, lambda environment: dat_perf(setup, test, size, adapter=ADAPTER,
                                                          environment=environment)),
            program: perftest(setup, program, size, count, host())})
        for peer in "OFA", program:
            contest.compare(title, figure, "redapl", peer)

    compare("dat-perf 8-byte send, us", "median_us", "send-lat", "ib_send_lat", 8, 5000)
    compare("dat-perf 64 KiB writes, MiB/s", "mib_per_second", "write-bw", "ib_write_bw",
            1 << 16, 1000)


def brief(setup: Setup) -> Setup:
    """Fewer and longer runs, as the emulated guest does little in the time of one."""
    return replace(setup, rounds=max(1, setup.rounds // 5), seconds=setup.seconds * 5)


def target(setup: Setup) -> on_threads.Target:
    return on_threads.Target(brief(setup), ADAPTER, libraries(setup))


def two_threads(setup: Setup) -> None:
    """two threads against one, with an EVD each and with one for both"""
    on_threads.two_threads(target(setup))


def waiters(setup: Setup) -> None:
    """CPU for each message, with 200 waiting threads against 2"""
    on_threads.many_waiters(target(setup))


def evds(setup: Setup) -> None:
    """one thread with an EVD for each endpoint, against one for all"""
    on_threads.several_evds(target(setup))


def stalls(setup: Setup) -> None:
    """a poller's longest wait during another thread's long calls"""
    contest = Contest(brief(setup).rounds, on_both(setup, lambda environment: threads(
        setup, environment, ADAPTER, "stall")))
    for call, title in (("lmr_create", "dat_lmr_create of 1 GiB"), ("lmr_free", "its dat_lmr_free"),
                        ("ep_create", "dat_ep_create"), ("connect", "connecting"),
                        ("ep_free", "dat_ep_free")):
        contest.compare(f"{title}, us", f"{call}_us", "redapl", "OFA")
        contest.compare("a poller's longest wait, as a share of that", f"{call}_share", "redapl",
                        "OFA")


TITLE = "rdmacm, scm and ucm on Soft-RoCE, in an emulated guest"
SECTIONS = {"calls": calls, "heap": heap, "dtest": dtest_latency, "dtestcm": dtestcm_rate,
            "dcm-calls": managers_calls, "dcm-dtestcm": managers_dtestcm,
            "perftest": beside_perftest, "roce-threads": two_threads, "roce-waiters": waiters,
            "roce-evds": evds, "stalls": stalls}
