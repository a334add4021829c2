"""The benchmark command works, on its small inputs. No speed is asserted."""

import subprocess
import sys

from conftest import BUILD, ROOT


def everything(winnow, *flags):
    command = [sys.executable, "-B", ROOT / "bench/everything.py", "--scale", "0", "--rounds", "1"]
    return subprocess.run([*command, *flags], env=winnow.env, capture_output=True, text=True)


def test_every_case_passes_and_every_command_and_format_has_one(winnow):
    done = everything(winnow, "--winnow", BUILD / "winnow")
    assert done.returncode == 0, done.stderr
    rows = done.stdout.splitlines()
    assert {row.count(" | ") for row in rows[2:]} == {rows[0].count(" | ")}


def test_a_command_that_fails_or_answers_wrongly_fails_its_case(winnow):
    scripts = {"exit 3": "exited with status 3", """echo '{"rows": 1}'""": "rows: 1 instead of"}
    for script, complaint in scripts.items():
        impostor = winnow.write("impostor", f"#!/bin/sh\n{script}\n")
        impostor.chmod(0o700)
        done = everything(winnow, "--winnow", impostor, "--only", "publish. a TSV")
        assert done.returncode == 1
        assert complaint in done.stderr
