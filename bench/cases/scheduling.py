"""The scheduler under many results, workers and problems, and against a clock."""

from frame import Bench, Failed, case, expect
from local_cluster import local_cluster
from many_workers import follow, raise_file_limit


@case(
    "Results from 8 workers, through the final",
    small=2000,
    large=5_000_000,
    unit="candidates",
)
def results(bench: Bench, candidates: int) -> None:
    with local_cluster(bench.winnow, bench.here) as cluster:
        with bench.timing(cluster.start_coordinator()):
            access = cluster.store / "access"
            crowd = cluster.start(bench.build / "bench/crowd", access, 8, candidates, 20)
            follow(crowd, lambda _, done: done > 0)
            job = cluster.ask("wait", "crowd")
        expect("results", job["counts"]["ok"], candidates)


@case(
    "All workers back after the coordinator is killed",
    small=4,
    large=1000,
    unit="workers",
    large_target=5,
)
def restart(bench: Bench, workers: int) -> None:
    raise_file_limit()
    with local_cluster(bench.winnow, bench.here) as cluster:
        coordinator = cluster.start_coordinator()
        access = cluster.store / "access"
        # Together they offer the weekly run's 5 million results in ten minutes.
        pace = 120 * workers
        crowd = cluster.start(bench.build / "bench/crowd", access, workers, 50_000_000, pace)
        follow(crowd, lambda working, _: working == workers)
        with bench.timing():
            coordinator.kill()
            coordinator.wait()
            follow(crowd, lambda working, _: working == 0)
            cluster.start_coordinator()
            follow(crowd, lambda working, _: working == workers)


@case("`sweep` of one case on many problems", small=20, large=14_000, unit="problems")
def problems(bench: Bench, count: int) -> None:
    bench.write("shapes.csv", "M\n" + "".join(f"{size}\n" for size in range(count)))
    job = 'problems = "shapes.csv"\n[parameters]\nA = [1]\n[command]\nrun = ["true"]\n'
    said = bench.time("sweep", bench.write("job.toml", job), "--json")
    expect("cases", said.json()["counts"]["ok"], count)


@case("`tune --budget`, with samples of a tenth of it", small=400, large=3000, unit="ms")
def budget(bench: Bench, milliseconds: int) -> None:
    job = f'[parameters]\nA = "range(100)"\n[command]\nrun = ["sleep", "{milliseconds / 1e4}"]\n'
    said = bench.time(
        "tune", bench.write("job.toml", job), "--budget", f"{milliseconds}ms", "--json"
    )
    if not said.json()["problems"][0]["winner"]:
        raise Failed("there is no winner")
