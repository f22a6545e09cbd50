"""Starting the measured programs, pinned, and never leaving one behind."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT = 300  # seconds for any one program
LISTENING = "0A"  # in /proc/net/tcp

Command = Sequence[object]
Environment = Mapping[str, str]


class Failure(Exception):
    """A program failed, or printed no result."""


@dataclass(frozen=True)
class Network:
    device: str = "lo"  # its name at both ends
    server_address: str = "127.0.0.1"
    on_server: tuple[str, ...] = ()  # what goes before a command, to run it on the server's host


@dataclass(frozen=True)
class Setup:
    build: Path
    rounds: int
    seconds: float
    client_cpus: str
    server_cpus: str
    plot: Path
    network: Network = Network()

    @property
    def libraries(self) -> Environment:
        return {"LD_LIBRARY_PATH": str(self.build / "stage/lib")}

    def helper(self, name: str) -> Path:
        return self.build / "test/bench" / name


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def failure(command: Command, what: str, output: str) -> Failure:
    return Failure(f"{' '.join(words(command))}: {what}\n{output}")


def run(command: Command, environment: Environment) -> str:
    """Returns what the command printed on stdout."""
    try:
        done = subprocess.run(words(command), env={**os.environ, **environment}, text=True,
                              capture_output=True, timeout=TIME_LIMIT, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise failure(command, str(error), "") from error
    if done.returncode:
        settings = [f"{name}={value}" for name, value in environment.items()]
        raise failure([*settings, *command], f"exit status {done.returncode}",
                      done.stdout + done.stderr)
    return done.stdout


def is_listening(pid: int, port: int) -> bool:
    sockets = (line.split() for table in Path(f"/proc/{pid}/net").glob("tcp*")
               for line in table.read_text().splitlines()[1:])
    return any(fields[1].endswith(f":{port:04X}") and fields[3] == LISTENING for fields in sockets)


@dataclass(frozen=True)
class Outputs:
    server: str
    client: str


def run_pair(setup: Setup, port: int, server: Command, client: Command,
             environment: Environment) -> Outputs:
    """Starts the client once the server listens on the TCP port."""
    deadline = time.monotonic() + TIME_LIMIT
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(
            words([*setup.network.on_server, "taskset", "-c", setup.server_cpus, *server]),
            env={**os.environ, **environment}, stdout=log, stderr=log) as process:
        try:
            while not is_listening(process.pid, port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise failure(server, f"never listened on port {port}", log.read())
                time.sleep(0.01)
            output = run(["taskset", "-c", setup.client_cpus, *client], environment)
            process.wait(TIME_LIMIT)
            log.seek(0)
            return Outputs(log.read(), output)
        finally:
            process.kill()


def extract(pattern: str, output: str) -> list[float]:
    """The numbers that the pattern's groups match."""
    match = re.search(pattern, output, re.MULTILINE)
    if not match:
        raise Failure(f"no result like /{pattern}/ in:\n{output}")
    return [float(group) for group in match.groups()]
