#!/usr/bin/env python3
"""Packs what a release stores, and what it prints of that, for later releases to be held to.

Run it once for each release that changes a format, and never make an old archive again:

    unshare --map-root-user --uts    # So that it holds no real user's or host's name.
    hostname example && test/releases/make.py build/winnow test/releases/N.tar.gz
"""

import json
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

JOBS = {
    "tune.toml": """
        problems = [{ name = "small", N = 10 }, { name = "large", N = 20 }]
        [parameters]
        TILE = [4, 2, 1, 0]
        [command]
        files = ["kernel.sh"]
        run = ["sh", "kernel.sh", "{TILE}", "{N}"]
        check = ["true"]
        metric = 't=(\\S+)'
        [bench]
        default = { TILE = 4 }
    """,
    "kernel.sh": 'test "$1" != 0 && echo "t=$(($1 * $2 * 1000))"',
    "sweep.toml": """
        [parameters]
        N = "range(6)"
        [command]
        run = ["sh", "-c", "echo case $0 | tee left.txt; test $0 != 4", "{N}"]
    """,
    "unfinished.toml": """
        [parameters]
        N = "range(4)"
        [command]
        run = ["sh", "-c", "test $0 -lt 2 || hold", "{N}"]
    """,
}
QUESTIONS = [
    ["status"],
    *([command, str(job)] for command in ("status", "results") for job in range(1, 5)),
    ["results", "1", "--samples"],
    ["results", "2", "--failed"],
    ["versions"],
    ["fetch", "db"],
]


def main(binary: Path, archive: Path) -> None:
    def winnow(*arguments: str, status: int = 0) -> str:
        done = subprocess.run([binary, *arguments], capture_output=True, text=True, check=False)
        if done.returncode != status:
            sys.exit(f"winnow {' '.join(arguments)}: {done.stderr}")
        return done.stdout

    for name, text in JOBS.items():
        Path(name).write_text(text)
    Path("hold").write_text("#!/bin/sh\nsleep 600\n")
    Path("hold").chmod(0o700)
    os.environ["PATH"] = f"/usr/bin:/bin:{Path.cwd()}"

    winnow("tune", "tune.toml", "--measurements", "full", "--publish", "db", "--out", "db.json")
    winnow("sweep", "sweep.toml", "--out", "sweep.shard", status=1)
    winnow("bench", "tune.toml", "--db", "db")
    with subprocess.Popen([binary, "sweep", "unfinished.toml"]) as unfinished:
        while [job["counts"]["ok"] for job in json.loads(winnow("status", "--json"))["jobs"]][
            3:
        ] != [2]:
            time.sleep(0.1)
        unfinished.send_signal(signal.SIGINT)

    def answer(question: list[str]) -> list[object]:
        out = winnow(*question, "--json")
        return [json.loads(text) for text in (out.splitlines() if "results" in question else [out])]

    answers = [{"question": question, "answer": answer(question)} for question in QUESTIONS]
    Path("answers.json").write_text(json.dumps(answers, indent=1))
    winnow("backup", "backup")
    with tarfile.open(archive, "x:gz") as packed:
        for name in (
            ".winnow/db",
            ".winnow/blobs",
            "backup",
            "db.json",
            "sweep.shard",
            "answers.json",
        ):
            packed.add(name)


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        main(*paths)
