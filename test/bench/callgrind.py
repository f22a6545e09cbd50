"""Instructions for each DAT call: the library's own and the libc's that it calls, no driver's."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figures import Figures
from runner import Environment, Failure, run

DAT_LIBRARY = re.compile(r"/lib(dat|dapl)[^/]*$")
VERBS_DRIVER = re.compile(r"-rdmav\d+\.so$")
COUNTED = re.compile(r"counted_(\w+)")


@dataclass(frozen=True)
class Cost:
    """A function's own instructions, or else all those of its calls to one callee."""

    stack: str  # the function, then its callers
    owner: str  # the file that holds the function
    callee_owner: str | None
    calls: int
    instructions: int


def read_profile(profile: Path) -> Iterator[Cost]:
    fields: dict[str, str] = {}
    for line in profile.read_text().splitlines():
        if not line[:1].isdigit():
            key, _, value = line.partition("=")
            fields[key] = value
            continue
        calls = fields.pop("calls", None)
        callee_owner = fields.pop("cob", fields["ob"]) if calls else None
        yield Cost(fields["fn"], fields["ob"], callee_owner, int(calls.split()[0]) if calls else 0,
                   int([*line.split(), "0"][1]))


def per_call(profile: Path, libraries: Path) -> Figures:
    calls: Counter[str] = Counter()
    instructions: Counter[str] = Counter()
    for cost in read_profile(profile):
        counted = COUNTED.search(cost.stack)
        if not counted:
            continue
        into_dat = DAT_LIBRARY.search(cost.callee_owner or "")
        if counted.start() == 0 and into_dat:
            calls[counted[1]] += cost.calls
        if not DAT_LIBRARY.search(cost.owner):
            continue
        if not Path(cost.owner).parent.samefile(libraries):
            raise Failure(f"{cost.owner} was loaded, not the one in {libraries}")
        if not into_dat and not VERBS_DRIVER.search(cost.callee_owner or ""):
            instructions[counted[1]] += cost.instructions
    if not calls:
        raise Failure("callgrind saw no call into a DAT library")
    return {name: instructions[name] / calls[name] for name in calls}


def count(program: Path, adapter: str, environment: Environment) -> Figures:
    with tempfile.NamedTemporaryFile() as profile:
        run(["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile.name}",
             "--collect-atstart=no", "--toggle-collect=counted_*", "--separate-callers=24",
             "--compress-strings=no", "--compress-pos=no", "--vgdb=no", program, adapter],
            {**environment, "LD_BIND_NOW": "1"})
        figures = dict(per_call(Path(profile.name), Path(environment["LD_LIBRARY_PATH"])))
    others = figures["post_send"] + figures["post_recv"] + figures["dequeue_empty"]
    return {**figures, "four_single": others + figures["dequeue_single"],
            "four_batched": others + figures["dequeue_batched"]}
