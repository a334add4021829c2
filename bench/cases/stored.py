"""Reading, exporting and looking after large stores, which bench/made_store.cc fills."""

import http.client
import json
import os
import re
import shutil
import ssl
from functools import partial
from pathlib import Path

from frame import Bench, case, count_in, expect
from local_cluster import local_cluster

WEEKS = 10
CONFIGS = 3_600
WEEKLY_PROBLEMS = 1_400
SHARDS = 4
FORCE = ["--allow-unverified", "--allow-uncompared"]

# The store has ten equal tunes. A command that reads one of them reads a tenth of it.
weeks_case = partial(
    case, small=WEEKS * CONFIGS, large=WEEKS * WEEKLY_PROBLEMS * CONFIGS, unit="results stored"
)
week_case = partial(case, small=CONFIGS, large=WEEKLY_PROBLEMS * CONFIGS, unit="of one week")
wide_case = partial(case, small=10, large=WEEKS * WEEKLY_PROBLEMS, unit="problems")
contest_case = partial(case, small=1_000, large=1_000_000, unit="configs")
sweep_case = partial(case, small=2_000, large=20_000_000, unit="cases")


def add_job(bench: Bench, store: str, *shape: object) -> None:
    bench.run(store, *shape, program=bench.build / "bench/made_store")


def jobs(bench: Bench, count: int, kind: str, problems: int, configs: int) -> None:
    """In `store`, the last one's summary has been printed, as by the command that ran it."""
    for _ in range(count):
        add_job(bench, "unread", kind, problems, configs)
    bench.run("status", count, "--store", own_copy(bench, bench.here / "unread"))


def shards(bench: Bench, cases: int) -> None:
    for shard in range(1, SHARDS + 1):
        add_job(bench, "store", "sweep", 1, cases, shard, SHARDS)
        bench.run("export", shard, "--out", f"{shard}.shard", "--store", "store")
    shutil.rmtree(bench.here / "store")


def weeks(bench: Bench, problems: int) -> Path:
    return bench.input(jobs, WEEKS, "tune", problems, CONFIGS) / "store"


def wide(bench: Bench, problems: int) -> Path:
    return bench.input(jobs, 2, "tune", problems, 100) / "store"


def contest(bench: Bench, configs: int) -> Path:
    return bench.input(jobs, 1, "tune", 1, configs) / "store"


def sweep(bench: Bench, cases: int) -> Path:
    return bench.input(jobs, 1, "sweep", 1, cases) / "store"


def own_copy(bench: Bench, store: Path) -> Path:
    """A table is never changed, so the two can share it."""

    def copy(source: str, target: str) -> None:
        if source.endswith(".sst"):
            os.link(source, target)
        else:
            shutil.copy(source, target)

    shutil.copytree(store / "db", bench.here / "store/db", copy_function=copy)
    return bench.here / "store"


def problems_in(results: int) -> int:
    return results // CONFIGS // WEEKS


@weeks_case("`status`", covers=["status"], small_target=0.1, large_target=0.1)
def status(bench: Bench, results: int) -> None:
    said = bench.time("status", "--json", "--store", weeks(bench, problems_in(results)))
    expect("jobs", len(said.json()["jobs"]), WEEKS)


@weeks_case("`status` of a week's tune", small_target=0.1, large_target=0.1)
def status_of_tune(bench: Bench, results: int) -> None:
    said = bench.time("status", WEEKS, "--store", weeks(bench, problems_in(results)))
    expect("winners", count_in(said.out, " ms "), problems_in(results))


@weeks_case("`why` a config lost", covers=["why"])
def why(bench: Bench, results: int) -> None:
    config = ["--config", "VARIANT=7 TILE=64 UNROLL=2 LAYOUT=row"]
    said = bench.time("why", WEEKS, *config, "--store", weeks(bench, problems_in(results)))
    expect("answers", count_in(said.out, "It was stopped early"), problems_in(results))


@weeks_case("`sweep` of one case in a full store", small_target=0.1, large_target=0.1)
def one_more_job(bench: Bench, results: int) -> None:
    store = own_copy(bench, weeks(bench, problems_in(results)))
    job = bench.write("job.toml", '[parameters]\nN = [1]\n[command]\nrun = ["true"]\n')
    expect("cases", bench.time("sweep", job, "--json", "--store", store).json()["counts"]["ok"], 1)


@weeks_case("The dashboard's overview and the metrics")
def dashboard(bench: Bench, results: int) -> None:
    own_copy(bench, weeks(bench, problems_in(results)))
    with local_cluster(bench.winnow, bench.here) as cluster:
        coordinator = cluster.start_coordinator()
        access = json.loads(cluster.access("client").read_text())
        trust = ssl.create_default_context(cadata=access["authority"])
        trust.check_hostname = False
        (address,) = re.findall(r"https://([^/]+)/", (bench.here / "log").read_text())
        pages = {}
        with bench.timing(coordinator):
            for path in ("/view/overview", "/metrics"):
                server = http.client.HTTPSConnection(address, context=trust)
                server.request("GET", path, headers={"Authorization": f"Bearer {access['token']}"})
                pages[path] = server.getresponse().read().decode()
                server.close()
    expect("the overview", f"#job/{WEEKS}" in pages["/view/overview"], True)
    expect("the metrics", f'winnow_jobs{{state="done"}} {WEEKS}\n' in pages["/metrics"], True)


@weeks_case("`backup`", covers=["backup"])
def backup(bench: Bench, results: int) -> None:
    store = own_copy(bench, weeks(bench, problems_in(results)))
    said = bench.time("backup", "saved", "--json", "--store", store).json()
    files = [path for path in (bench.here / "saved").glob("*/*") if path.is_file()]
    expect("bytes", sum(path.stat().st_size for path in files), said["bytes"])


@weeks_case("`restore`", covers=["restore"])
def restore(bench: Bench, results: int) -> None:
    bench.run("backup", "saved", "--store", own_copy(bench, weeks(bench, problems_in(results))))
    expect("jobs", bench.time("restore", "saved", "--json").json()["jobs"], WEEKS)


@weeks_case("`prune` all ten weeks", covers=["prune"])
def prune(bench: Bench, results: int) -> None:
    store = own_copy(bench, weeks(bench, problems_in(results)))
    said = bench.time("prune", "--older-than", "1ms", "--json", "--store", store)
    expect("jobs", len(said.json()["jobs"]), WEEKS)


@week_case("`results`", covers=["results"])
def results(bench: Bench, count: int) -> None:
    said = bench.time("results", WEEKS, "--store", weeks(bench, count // CONFIGS))
    expect("lines", count_in(said.out), count // CONFIGS * CONFIGS)


@week_case("`export` results-csv", covers=["export:results-csv"])
def results_csv(bench: Bench, count: int) -> None:
    store = weeks(bench, count // CONFIGS)
    said = bench.time("export", WEEKS, "--format", "results-csv", "--store", store)
    expect("rows", count_in(said.out) - 1, count // CONFIGS * CONFIGS)


@week_case("`report` of a tune", covers=["report", "export:html"])
def report(bench: Bench, count: int) -> None:
    said = bench.time("report", WEEKS, "--out", "-", "--store", weeks(bench, count // CONFIGS))
    expect("its total", f">{count // CONFIGS * CONFIGS:,}<" in said.text(), True)


@wide_case("`wait` for a tune that is done", covers=["wait"])
def wait(bench: Bench, problems: int) -> None:
    said = bench.time("wait", 2, "--json", "--store", wide(bench, problems))
    expect("winners", count_in(said.out, '"winner"'), problems)


def export_of_winners(name: str, mark: str) -> None:
    @wide_case(f"`export` {name}", covers=["export", f"export:{name}"])
    def export(bench: Bench, problems: int) -> None:
        said = bench.time("export", 2, "--format", name, "--store", wide(bench, problems))
        expect("winners", count_in(said.out, mark), problems)


def export_of_candidates(name: str, mark: str) -> None:
    @contest_case(f"`export` {name}", covers=[f"export:{name}"])
    def export(bench: Bench, configs: int) -> None:
        said = bench.time("export", 1, "--format", name, "--store", contest(bench, configs))
        expect("candidates", count_in(said.out, mark), configs // 100 * 100)


export_of_winners("json", '"winner"')
export_of_winners("csv", ",row,")
export_of_winners("header", '"row"')
export_of_winners("triton", "_add('")
export_of_candidates("t4", '"invalidity"')
export_of_candidates("kernel-tuner-cache", '"compile_time"')


@wide_case("`publish` a tune")
def publish(bench: Bench, problems: int) -> None:
    store = own_copy(bench, wide(bench, problems))
    said = bench.time("publish", "db", 2, *FORCE, "--json", "--store", store)
    expect("rows", said.json()["rows"], problems)


@wide_case("`diff` two tunes")
def diff(bench: Bench, problems: int) -> None:
    said = bench.time("diff", 1, 2, "--json", "--store", wide(bench, problems))
    expect("rows", said.json()["counts"]["kept"], problems)


@sweep_case("The first summary of a sweep that has ended")
def first_summary(bench: Bench, cases: int) -> None:
    said = bench.time(
        "status", 1, "--json", "--store", own_copy(bench, sweep(bench, cases).with_name("unread"))
    )
    expect("failures", said.json()["failures"][0]["count"], cases // 1000)


@sweep_case("`status` of a sweep", small_target=0.1, large_target=0.1)
def status_of_sweep(bench: Bench, cases: int) -> None:
    said = bench.time("status", 1, "--json", "--store", sweep(bench, cases))
    expect("failures", said.json()["failures"][0]["count"], cases // 1000)


@sweep_case("`results --failed`")
def failed(bench: Bench, cases: int) -> None:
    said = bench.time("results", 1, "--failed", "--store", sweep(bench, cases))
    expect("lines", count_in(said.out), cases // 1000)


@sweep_case("`export` junit", covers=["export:junit"])
def junit(bench: Bench, cases: int) -> None:
    said = bench.time("export", 1, "--format", "junit", "--store", sweep(bench, cases))
    expect("failures", count_in(said.out, "reproduce: "), min(cases // 1000, 1000))


@sweep_case("`export` markdown", covers=["export:markdown"])
def markdown(bench: Bench, cases: int) -> None:
    said = bench.time("export", 1, "--format", "markdown", "--store", sweep(bench, cases))
    expect("groups", count_in(said.out, f"### {cases // 1000:,} cases"), 1)


@sweep_case("`export` shard", covers=["export:shard"])
def shard(bench: Bench, cases: int) -> None:
    bench.time("export", 1, "--out", "whole.shard", "--store", sweep(bench, cases))
    with (bench.here / "whole.shard").open("rb") as file:
        file.seek(-5, 2)
        expect("its end", file.read(), b" end\n")


@sweep_case("`merge` four shards", covers=["merge"])
def merge(bench: Bench, cases: int) -> None:
    said = bench.time("merge", *bench.input(shards, cases).glob("*.shard"), "--json", status=1)
    expect("cases", sum(said.json()["counts"].values()), cases // 100 * 100)


def failing_cases(bench: Bench, cases: int) -> None:
    run = '["sh", "-c", "echo $0 > left.txt; exit 1", "{N}"]'
    job = bench.write("job.toml", f'[parameters]\nN = "range({cases})"\n[command]\nrun = {run}\n')
    bench.run("sweep", job, "--store", "store", status=1)


@case("`artifacts`", covers=["artifacts"], small=3, large=1_000, unit="failing cases")
def artifacts(bench: Bench, cases: int) -> None:
    bench.time(
        "artifacts", 1, "--out", "out", "--store", bench.input(failing_cases, cases) / "store"
    )
    expect("files", len(list(bench.here.glob("out/**/left.txt"))), cases)
