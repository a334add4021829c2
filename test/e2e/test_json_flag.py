"""`--json` on the commands that look after a cluster."""

import shlex


def test_slurm_prints_its_request_or_how_many_it_made(winnow, cluster):
    slurm = ["slurm", "--worker-access", cluster.worker_access, "--gpus", "8"]
    command, script = winnow.run(*slurm, "--dry-run").out.split("\n", 1)
    assert winnow.json(*slurm, "--dry-run") == {"command": shlex.split(command), "script": script}

    squeue = winnow.write("bin/squeue", "#!/bin/sh\n")
    squeue.chmod(0o755)
    winnow.env["PATH"] = f"{squeue.parent}:{winnow.env['PATH']}"
    assert winnow.json(*slurm, "--until-done") == {"asked": 0}


def test_a_token_names_its_file_and_only_issue_takes_its_rights(winnow, cluster):
    store = ["--store", cluster.store]
    assert winnow.json("token", "issue", "ci", *store, "--out", "ci.json") == {"files": ["ci.json"]}
    refused = winnow.run("token", "revoke", "ci", *store, "--pool", "gpus", status=2)
    assert "takes only" in refused.err
    winnow.run("status", "--access", "ci.json")
