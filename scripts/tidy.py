#!/usr/bin/python3
"""Runs clang-tidy on the named source files, and exits with 1 if it finds anything.

A file is skipped if it has passed with the same settings and the same content of every project file
that it includes. Most of clang-tidy's time goes to the libraries' headers, so the files of a target
are read together, and those that are blamed then, if only for a clash of names, are read alone.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
COMMANDS = BUILD / "tidy/compile_commands.json"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "p2hp-tidy"
TIDY = "clang-tidy-19"
FILES_TOGETHER = 16


def output_of(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


@cache
def digest_of(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def write_commands() -> None:
    """The build's, without the precompiled headers, which clang cannot read."""
    commands = (BUILD / COMMANDS.name).read_text()
    COMMANDS.parent.mkdir(exist_ok=True)
    COMMANDS.write_text(re.sub(r" -include \S+/cmake_pch\.hxx", "", commands))


def marks() -> dict[Path, Path]:
    """Of each source that is built, from what the compiler has recorded."""
    settings = output_of(TIDY, "--version").encode()
    settings += digest_of(ROOT / ".clang-tidy") + digest_of(ROOT / "cmake/toolchain.cmake")
    found = {}
    for record in output_of("ninja", "-C", BUILD, "-t", "deps").split("\n\n"):
        names = [line.strip() for line in record.splitlines()[1:]]
        files = [BUILD / name for name in names if not name.startswith("/usr/")]
        if files and all(file.exists() for file in files):
            content = settings + b"".join(map(digest_of, files))
            found[files[0].resolve()] = PASSES / hashlib.sha256(content).hexdigest()
    return found


def batches(sources: list[Path]) -> Iterator[list[Path]]:
    """Of files that are compiled with the same flags."""
    flags = {
        Path(entry["file"]): re.sub(r" -o \S+ -c .*", "", entry["command"])
        for entry in json.loads(COMMANDS.read_text())
    }
    alike = defaultdict(list)
    for source in sources:
        alike[flags.get(source, source)].append(source)
    for files in alike.values():
        yield from (files[at : at + FILES_TOGETHER] for at in range(0, len(files), FILES_TOGETHER))


def check(files: list[Path], mark_of: dict[Path, Path]) -> str:
    """Marks those that pass, and returns what is found in the others."""
    if not files:
        return ""
    *others, last = files
    included = [f"--extra-arg=-include{file}" for file in others]
    argv = [TIDY, "--quiet", f"-p={COMMANDS.parent}", "--extra-arg=-ferror-limit=0"]
    argv += [*included, str(last)]
    run = subprocess.run(argv, capture_output=True, text=True, check=False)
    if run.returncode == 0:
        for file in files:
            if file in mark_of:
                mark_of[file].touch()
        return ""
    if not others:
        return run.stdout + run.stderr
    named = {Path(name) for name in re.findall(r"^(.+?):\d+:\d+: error", run.stdout, re.MULTILINE)}
    alone = [file for file in files if file in named] or files
    rest = [file for file in files if file not in alone]
    return "".join(check([file], mark_of) for file in alone) + check(rest, mark_of)


def main() -> int:
    PASSES.mkdir(parents=True, exist_ok=True)
    write_commands()
    mark_of = marks()
    sources = [Path(name).resolve() for name in sys.argv[1:]]
    due = [source for source in sources if source not in mark_of or not mark_of[source].exists()]
    status = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        for findings in threads.map(lambda files: check(files, mark_of), batches(due)):
            print(findings, end="", flush=True)
            status |= bool(findings)
    return status


sys.exit(main())
