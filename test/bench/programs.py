"""How to run each measured program, and where its figures are. All use dat-perf's names."""

import json

from figures import Contender, Figures
from runner import Command, Environment, Setup, extract, run, run_pair

LOOPBACK = "127.0.0.1"
NUMBER = r"([\d.]+)"


def from_json(output: str) -> Figures:
    figures: Figures = json.loads(output)
    return figures


def helper(setup: Setup, environment: Environment, name: str, *arguments: str) -> Contender:
    return lambda: from_json(run([setup.helper(name), *arguments], environment))


def dat_perf(setup: Setup, test: str, size: int, *options: object, adapter: str = "tcp-lo",
             environment: Environment | None = None) -> Contender:
    command = [setup.build / "stage/bin/dat-perf", test, "--size", size, "--adapter", adapter,
               "--time", setup.seconds, "--cpu", setup.client_cpus,
               "--server-cpu", setup.server_cpus, "--json", *options]

    def measure() -> Figures:
        figures: Figures = json.loads(run(command, environment or setup.libraries))["results"][0]
        return figures

    return measure


def bare_socket(setup: Setup, test: str, mode: str, size: int) -> Contender:
    port = 18521
    server = [setup.helper("bare-socket"), test, mode, size, port]
    return lambda: from_json(run_pair(setup, port, server, [*server, setup.seconds], {}))


def iterations(setup: Setup, size: int, transfers: int) -> int:
    """A count that lasts about as long as our own runs, for programs that take no time limit."""
    return max(100, round(setup.seconds / transfers / (5e-6 + size / 5e9)))


def ucx(setup: Setup, test: str, size: int) -> Contender:
    port = 13337
    count = iterations(setup, size, 2 if test.endswith("_lat") else 1)
    server = ["ucx_perftest", "-p", port]
    client = [*server, LOOPBACK, "-t", test, "-s", size, "-n", count, "-w", count // 10, "-f", "-v"]

    def measure() -> Figures:
        output = run_pair(setup, port, server, client, {"UCX_TLS": "tcp", "UCX_NET_DEVICES": "lo"})
        _, median, _, mean, _, bandwidth, _, rate = extract(",".join([NUMBER] * 8), output)
        return {"median_us": median, "mean_us": mean, "mib_per_second": bandwidth,
                "per_second": rate}

    return measure


def libfabric(setup: Setup, provider: str, size: int) -> Contender:
    port = 18522
    common = ["fi_pingpong", "-p", provider, "-e", "msg", "-d", "lo", "-S", size,
              "-I", iterations(setup, size, 2)]

    def measure() -> Figures:
        output = run_pair(setup, port, [*common, "-B", port], [*common, "-P", port, LOOPBACK],
                          {f"FI_{provider.upper()}_IFACE": "lo"})
        return {"mean_us": extract(rf"{NUMBER} +[\d.]+$", output)[0]}

    return measure


def dapl_util(setup: Setup, environment: Environment, command: Command, host: str) -> str:
    """dtest and dtestcm exit with 0 whatever happens: only a printed result shows success."""
    return run_pair(setup, 15828, [*command, "-s"], [*command, "-h", host], environment)


def dtest(setup: Setup, environment: Environment, adapter: str, host: str,
          options: Command) -> Contender:
    def measure() -> Figures:
        output = dapl_util(setup, environment, ["dtest", "-P", adapter, "-b", 8, *options], host)
        return {"mean_us": extract(rf"PingPong.* latency {NUMBER} us(?s:.*)PASSED", output)[0]}

    return measure


def dtestcm(setup: Setup, environment: Environment, adapter: str, host: str) -> Contender:
    def measure() -> Figures:
        output = dapl_util(setup, environment, ["dtestcm", "-P", adapter, "-c", 100, "-w"], host)
        create, connect, rate = extract(
            rf"EP create: +{NUMBER}(?s:.*)Connections: +{NUMBER} usec, CPS +{NUMBER}", output)
        return {"per_second": rate, "created_us": create + connect}

    return measure


def perftest(setup: Setup, program: str, size: int, count: int, host: str) -> Contender:
    port = 18515
    server = [program, "--port", port, "--size", size, "--iters", count, "--gid-index", 1,
              "--CPU-freq"]
    # Then the least, greatest and typical latency; or the peak and mean bandwidth, and the rate.
    pattern = rf"^ *{size}\s+{count}\s+{NUMBER}\s+{NUMBER}\s+{NUMBER}"

    def measure() -> Figures:
        row = extract(pattern, run_pair(setup, port, server, [*server, host], {}))
        return {"median_us": row[2]} if program.endswith("_lat") else {"mib_per_second": row[1]}

    return measure
