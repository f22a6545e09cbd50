"""The sections about threads and EVDs, which are the same for both providers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from figures import Contest
from programs import threads
from runner import Environment, Setup


@dataclass(frozen=True)
class Target:
    setup: Setup
    adapter: str
    libraries: Mapping[str, Environment]  # redapl's, and any peer's


def against_base(target: Target, figure: str, common: Sequence[object],
                 base: tuple[str, Sequence[object]], cases: Mapping[str, Sequence[object]]) -> None:
    """Each case against the base, and that ratio against the peer's. Both map to options."""
    base_name, base_options = base
    contest = Contest(target.setup.rounds, {
        f"{library}, {name}": threads(target.setup, environment, target.adapter, *common, *options)
        for name, options in {base_name: base_options, **cases}.items()
        for library, environment in target.libraries.items()})
    for title in cases:
        contest.compare(title, figure, f"redapl, {title}", f"redapl, {base_name}")
        for library in target.libraries:
            contest.divide(library, f"{library}, {title}", f"{library}, {base_name}", figure)
        for peer in target.libraries.keys() - {"redapl"}:
            contest.compare("the same", figure, f"redapl, {title}", f"{peer}, {title}", peer)
            contest.compare(f"the same, as a ratio to {base_name}", figure, "redapl", peer)


def two_threads(target: Target) -> None:
    for what, common in (("empty polls", ["poll"]), ("ping-pong messages", ["send"]),
                         ("messages in bursts of 16", ["send", "-b", "16"])):
        against_base(target, "per_second", common, ("one thread", []), {
            f"two threads, an EVD each: {what} a second": ["-t", 2],
            f"two threads, one EVD: {what} a second": ["-t", 2, "-e", "process"]})


def many_waiters(target: Target) -> None:
    for what, test in ("a connection each", "wait"), ("an endpoint each", "echo"):
        against_base(target, "cpu_us", [test, "-e", "endpoint"], ("2 threads", ["-t", 2]),
                     {f"200 waiting threads, {what}: us of CPU a message": ["-t", 200]})


def several_evds(target: Target) -> None:
    for evds in 2, 16:
        for what, burst in ("ping-pong messages", 1), ("messages in bursts of 16", 16):
            against_base(target, "per_second", ["send", "-c", evds // 2, "-b", burst],
                         ("one EVD", []),
                         {f"one thread, {evds} EVDs: {what} a second": ["-e", "endpoint"]})
