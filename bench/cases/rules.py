"""The regression gate's history, and the search under a budget."""

import shutil

from frame import Bench, case, expect

from cases.tuning import cache_file

# One contender, which takes about 150 ms of turns for each problem whatever it does.
NIGHTLY = ["bench", "job.toml", "--allow-untuned", "--json"]
NIGHTS_SHOWN = 30


def write_job(bench: Bench, problems: int) -> None:
    listed = ", ".join(f'{{ name = "p{size}", SIZE = {size + 1} }}' for size in range(problems))
    job = f"""
        name = "nightly"
        problems = [{listed}]
        [parameters]
        N = [1]
        [command]
        run = ["echo", "ns={{SIZE}}000"]
        metric = 'ns=(\\d+)'
        """
    bench.write("job.toml", job)


def history(bench: Bench, nights: int, problems: int) -> None:
    write_job(bench, problems)
    for _ in range(nights):
        bench.run(*NIGHTLY)


def another_night(bench: Bench, nights: int, problems: int) -> None:
    shutil.copytree(bench.input(history, nights, problems), bench.here, dirs_exist_ok=True)
    cells = [row["contenders"]["untuned"] for row in bench.time(*NIGHTLY).json()["problems"]]
    expect("verdicts", [cell["verdict"] for cell in cells], ["steady"] * problems)
    expect("nights", len(cells[0]["history"]), min(nights + 1, NIGHTS_SHOWN))


@case("`bench` after many nights", covers=["bench"], small=1, large=150, unit="nights")
def long_history(bench: Bench, nights: int) -> None:
    another_night(bench, nights, 1)


@case("`bench` many problems", small=2, large=60, unit="problems")
def many_problems(bench: Bench, problems: int) -> None:
    another_night(bench, 1, problems)


@case("`replay --budget`, a tenth of the space", small=100, large=1_000_000, unit="configs")
def search(bench: Bench, configs: int) -> None:
    recording = bench.input(cache_file, configs) / "run.json"
    said = bench.time("replay", recording, "--budget", configs // 10, "--json").json()
    expect("configs tried", said["counts"]["ok"], configs // 10)
