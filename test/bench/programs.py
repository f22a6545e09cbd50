"""How to run each measured program, and where its figures are. All use dat-perf's names."""

import json

from figures import Contender, Figures
from runner import Command, Environment, Outputs, Setup, extract, run, run_pair

NUMBER = r"([\d.]+)"


def from_json(output: str) -> Figures:
    figures: Figures = json.loads(output)
    return figures


def helper(setup: Setup, environment: Environment, name: str, *arguments: str) -> Contender:
    return lambda: from_json(run([setup.helper(name), *arguments], environment))


def threads(setup: Setup, environment: Environment, adapter: str, test: object,
            *options: object) -> Contender:
    command = ["taskset", "-c", f"{setup.client_cpus},{setup.server_cpus}", setup.helper("threads"),
               test, adapter, "-s", setup.seconds, *options]
    return lambda: from_json(run(command, environment))


def dat_perf(setup: Setup, test: str, size: int, *options: object, adapter: str = "tcp-lo",
             environment: Environment | None = None) -> Contender:
    command = [setup.build / "stage/bin/dat-perf", test, "--size", size, "--adapter", adapter,
               "--time", setup.seconds, "--cpu", setup.client_cpus,
               "--server-cpu", setup.server_cpus, "--json", *options]

    def measure() -> Figures:
        figures: Figures = json.loads(run(command, environment or setup.libraries))["results"][0]
        return figures

    return measure


def far_dat_perf(setup: Setup, test: str, size: int, *options: object) -> Contender:
    port = 18520
    common = [setup.build / "stage/bin/dat-perf", "--adapter", f"tcp-{setup.network.device}",
              "--port", port]
    client = [*common, "--client", setup.network.server_address, test, "--size", size,
              "--time", setup.seconds, "--json", *options]

    def measure() -> Figures:
        output = run_pair(setup, port, [*common, "--server"], client, setup.libraries)
        figures: Figures = json.loads(output.client)["results"][0]
        return figures

    return measure


def bare_socket(setup: Setup, test: str, mode: str, size: int) -> Contender:
    port = 18521
    server = [setup.helper("bare-socket"), test, mode, size, setup.network.server_address, port]
    return lambda: from_json(run_pair(setup, port, server, [*server, setup.seconds], {}).client)


def iterations(setup: Setup, size: int, transfers: int) -> int:
    """A count that lasts about as long as our own runs, for programs that take no time limit."""
    seconds = 5e-6 + size / 5e9 if setup.network.on_server else 1e-7 * transfers + size / 1e10
    return max(100, round(setup.seconds / transfers / seconds))


def ucx(setup: Setup, test: str, size: int) -> Contender:
    port = 13337
    count = iterations(setup, size, 2 if test.endswith("_lat") else 1)
    server = ["ucx_perftest", "-p", port]
    client = [*server, setup.network.server_address, "-t", test, "-s", size, "-n", count,
              "-w", count // 10, "-f", "-v"]
    transport = ({"UCX_TLS": "tcp", "UCX_NET_DEVICES": setup.network.device}
                 if setup.network.on_server else {"UCX_TLS": "sm"})

    def measure() -> Figures:
        output = run_pair(setup, port, server, client, transport)
        _, median, _, mean, _, bandwidth, _, rate = extract(",".join([NUMBER] * 8), output.client)
        return {"median_us": median, "mean_us": mean, "mib_per_second": bandwidth,
                "per_second": rate}

    return measure


def libfabric(setup: Setup, provider: str, size: int) -> Contender:
    port = 18522
    network = setup.network
    endpoint = ["-e", "rdm"] if provider == "shm" else ["-e", "msg", "-d", network.device]
    common = ["fi_pingpong", "-p", provider, *endpoint, "-S", size, "-I", iterations(setup, size, 2)]

    def measure() -> Figures:
        output = run_pair(setup, port, [*common, "-B", port],
                          [*common, "-P", port, network.server_address],
                          {f"FI_{provider.upper()}_IFACE": network.device})
        return {"mean_us": extract(rf"{NUMBER} +[\d.]+$", output.client)[0]}

    return measure


def dapl_util(setup: Setup, environment: Environment, command: Command, host: str) -> Outputs:
    """dtest and dtestcm exit with 0 whatever happens: only a printed result shows success."""
    return run_pair(setup, 15828, [*command, "-s"], [*command, "-h", host], environment)


def dtest(setup: Setup, environment: Environment, adapter: str, host: str,
          options: Command) -> Contender:
    def measure() -> Figures:
        output = dapl_util(setup, environment, ["dtest", "-P", adapter, "-b", 8, *options], host)
        return {"mean_us": extract(rf"PingPong.* latency {NUMBER} us(?s:.*)PASSED",
                                   output.client)[0]}

    return measure


def dtestcm(setup: Setup, environment: Environment, adapter: str, host: str) -> Contender:
    def measure() -> Figures:
        output = dapl_util(setup, environment, ["dtestcm", "-P", adapter, "-c", 100, "-w"], host)
        connect, rate = extract(rf"Connections: +{NUMBER} usec, CPS +{NUMBER}", output.client)
        create = sum(extract(rf"EP create: +{NUMBER}", side)[0]
                     for side in (output.server, output.client))
        return {"per_second": rate, "created_us": create + connect}

    return measure


def perftest(setup: Setup, program: str, size: int, count: int, host: str) -> Contender:
    port = 18515
    server = [program, "--port", port, "--size", size, "--iters", count, "--gid-index", 1,
              "--CPU-freq"]
    # Then the least, greatest and typical latency; or the peak and mean bandwidth, and the rate.
    pattern = rf"^ *{size}\s+{count}\s+{NUMBER}\s+{NUMBER}\s+{NUMBER}"

    def measure() -> Figures:
        row = extract(pattern, run_pair(setup, port, server, [*server, host], {}).client)
        return {"median_us": row[2]} if program.endswith("_lat") else {"mib_per_second": row[1]}

    return measure
