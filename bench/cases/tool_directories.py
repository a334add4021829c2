"""A tool directory's way from a client to a worker, over TLS on this machine."""

import json
import random

from frame import Bench, case, expect
from local_cluster import LocalCluster, local_cluster

# An installed rocMLIR has a few thousand files, most of them headers, and some large libraries.
SMALL, LARGE = 30, 10_000


def tools_of(bench: Bench, files: int) -> None:
    """About 50 kB a file, of which four fifths are in every thousandth."""
    draw = random.Random(files)
    for number in range(files):
        size = 40 << 20 if number % 1000 == 999 else draw.randrange(20_000)
        path = bench.here / f"tools/part{number // 100}/file{number}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(draw.randbytes(size))


def submit(bench: Bench, cluster: LocalCluster, files: int) -> list[object]:
    """The arguments of a sweep whose one case passes if the last file has arrived."""
    tools = json.dumps(str(bench.input(tools_of, files) / "tools"))
    last = f"{{toolchain}}/part{(files - 1) // 100}/file{files - 1}"
    run = f'command.run = ["test", "-f", "{last}"]'
    job = bench.write("job.toml", f"parameters.N = [1]\ntoolchain.directory = {tools}\n{run}")
    return ["sweep", job, "--json", "--access", cluster.access("client")]


@case("`fingerprint`", covers=["fingerprint"], small=SMALL, large=LARGE, unit="files")
def fingerprint(bench: Bench, files: int) -> None:
    said = bench.time("fingerprint", bench.input(tools_of, files) / "tools")
    expect("digits", len(said.text().strip()), 64)


@case("A tool directory to a worker, and one case", small=SMALL, large=LARGE, unit="files")
def first_time(bench: Bench, files: int) -> None:
    with local_cluster(bench.winnow, bench.here) as cluster:
        daemons = cluster.start_coordinator(), cluster.start_worker()
        sweep = submit(bench, cluster, files)
        with bench.timing(*daemons):
            said = bench.time(*sweep)
        expect("cases that passed", said.json()["counts"]["ok"], 1)


@case("The same tool directory again", small=SMALL, large=LARGE, unit="files")
def again(bench: Bench, files: int) -> None:
    with local_cluster(bench.winnow, bench.here) as cluster:
        daemons = cluster.start_coordinator(), cluster.start_worker()
        sweep = submit(bench, cluster, files)
        bench.run(*sweep)
        with bench.timing(*daemons):
            said = bench.time(*sweep)
        expect("cases that passed", said.json()["counts"]["ok"], 1)
