"""Runs scripts with the built winnow on their PATH."""

import subprocess

from conftest import BUILD


def shell(winnow, script, **variables):
    env = {**winnow.env, "PATH": f"{BUILD}:{winnow.env['PATH']}", **variables}
    log = winnow.directory / "shell.log"
    with log.open("w") as file:  # Not a pipe, which a server in the background would hold open.
        command = ["bash", "-e", "-c", script]
        done = subprocess.run(
            command,
            cwd=winnow.directory,
            env=env,
            stdout=file,
            stderr=file,
            check=False,
            timeout=600,
        )
    return done.returncode, log.read_text()


def succeed(winnow, script, **variables):
    status, output = shell(winnow, script, **variables)
    assert status == 0, script + "\n" + output
    return output
