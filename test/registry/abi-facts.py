#!/usr/bin/env python3
"""Prints the facts of a set of DAT headers that compiled programs depend on, one a line.

usage: abi-facts.py INCLUDE_DIR HEADER...

A fact is a type's size, a member's offset and size, a constant's value, a function's signature,
or a macro's name. gcc compiles a probe, and gdb reads its debug information.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Runs inside gdb.
DUMP = r"""
import gdb, re

def shape(t):
    t = t.strip_typedefs()
    if t.code == gdb.TYPE_CODE_PTR and t.target().strip_typedefs().code == gdb.TYPE_CODE_FUNC:
        f = t.target().strip_typedefs()
        return "%s(%s)" % (shape(f.target()), ", ".join(shape(p.type) for p in f.fields()))
    kind = {gdb.TYPE_CODE_PTR: "pointer", gdb.TYPE_CODE_INT: "int", gdb.TYPE_CODE_ENUM: "int",
            gdb.TYPE_CODE_VOID: "void", gdb.TYPE_CODE_ARRAY: "array"}.get(t.code, "record")
    return "%s%d" % (kind, t.sizeof)

def walk(name, t):
    t = t.strip_typedefs()
    if t.code == gdb.TYPE_CODE_ENUM:
        for f in t.fields():
            print("constant %s %#x" % (f.name, f.enumval & 0xFFFFFFFFFFFFFFFF))
    elif t.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        for f in t.fields():
            print("member %s.%s %s at %d" % (name, f.name, shape(f.type), f.bitpos // 8))
            if f.type.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) and not f.type.tag:
                walk("%s.%s" % (name, f.name), f.type)

types = gdb.execute("info types -q", to_string=True)
for typedef, enum in re.findall(r"\b(DAT_\w+)(?=[);\[])|^\d+:\s+(enum dat_\w+);", types, re.M):
    t = gdb.lookup_type(typedef or enum)
    if typedef:
        print("type", typedef, shape(t))
    walk(typedef, t)
variables = gdb.execute("info variables -q probe_", to_string=True)
for kind, name in re.findall(r"\bprobe_(function|constant)_(\w+)", variables):
    value = gdb.parse_and_eval("probe_%s_%s" % (kind, name))
    print(kind, name, shape(value.type) if kind == "function" else "%#x" % int(value))
"""


class Probe:
    """A C file that includes the headers, in a folder of its own."""

    def __init__(self, folder: Path, include_dir: str, headers: list[str]) -> None:
        self.folder = folder
        self.include_dir = str(Path(include_dir).resolve())
        self.prelude = [f"#include <{h}>" for h in ["stdarg.h", "stddef.h", "netinet/in.h", *headers]]

    def run(self, *command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if check and result.returncode:
            sys.exit(result.stderr)
        return result

    def gcc(self, lines: list[str], *flags: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        (self.folder / "probe.c").write_text("\n".join(self.prelude + lines) + "\n")
        return self.run("gcc", "-w", "-I", self.include_dir, *flags, "probe.c", check=check)

    def that_compile(self, lines: list[str]) -> list[str]:
        errors = self.gcc(lines, "-fsyntax-only", "-ftrack-macro-expansion=0", check=False).stderr
        bad = {int(n) for n in re.findall(r"^probe\.c:(\d+):\d+: error", errors, re.M)}
        return [line for n, line in enumerate(lines, len(self.prelude) + 1) if n not in bad]


def facts_of(probe: Probe) -> set[str]:
    probe.gcc([], "-fsyntax-only", "-aux-info", "prototypes")
    functions = re.findall(r"extern \w+ (dat_\w+) \(", (probe.folder / "prototypes").read_text())
    lines = [f"__typeof__({name}) *probe_function_{name};" for name in functions]
    facts = set()
    macros = probe.gcc([], "-E", "-dM").stdout
    for name, parenthesis, body in re.findall(r"^#define ((?:DAT|dat)_\w+)(\(?)(.*)", macros, re.M):
        if parenthesis or name.islower():
            facts.add(f"macro {name}")
        elif '"' in body:
            facts.add(f"string {name} {body.strip()}")
        elif body.strip():
            lines.append(f"unsigned long long probe_constant_{name} = (unsigned long long)({name});")
    probe.gcc(probe.that_compile(lines), "-g", "-fno-eliminate-unused-debug-types", "-c")
    (probe.folder / "dump.py").write_text(DUMP)
    return facts | set(probe.run("gdb", "-nx", "-batch", "-x", "dump.py", "probe.o").stdout.splitlines())


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        print(*sorted(facts_of(Probe(Path(folder), sys.argv[1], sys.argv[2:]))), sep="\n")


if __name__ == "__main__":
    main()
