"""Tuning commands and recordings, with no GPU."""

import gzip
import json
import random
from collections.abc import Iterator
from functools import partial

from frame import Bench, case, expect

NAMES = [f"p{at}" for at in range(8)]
# The largest published recordings have about 100,000 configs.
recording_case = partial(case, small=100, large=1_000_000, unit="configs")


@case("`tune` a command", covers=["tune"], small=4, large=2000, unit="configs")
def tune_command(bench: Bench, configs: int) -> None:
    job = f"""
        [parameters]
        N = "range(1000, {1000 * configs + 1}, 1000)"
        [command]
        run = ["echo", "ns={{N}}"]
        metric = 'ns=(\\d+)'
        """
    said = bench.time("tune", bench.write("job.toml", job), "--json").json()
    expect("winner", said["problems"][0]["winner"]["config"], {"N": 1000})


@case("`sweep` three stages with 20 files", small=4, large=2000, unit="cases")
def sweep_stages(bench: Bench, cases: int) -> None:
    for at in range(20):
        bench.write(f"inputs/{at}", str(at) * 1000)
    job = f"""
        [parameters]
        N = "range({cases})"
        [command]
        files = ["inputs"]
        compile = ["cp", "inputs/7", "{{artifact}}"]
        run = [["cat", "{{artifact}}"], ["wc", "-c"]]
        check = ["cmp", "inputs/7", "{{artifact}}"]
        """
    said = bench.time("sweep", bench.write("job.toml", job), "--json").json()
    expect("cases", said["counts"]["ok"], cases)


def measurements(configs: int) -> Iterator[tuple[dict[str, int], list[float]]]:
    """Each config with its times in milliseconds. The first is by far the fastest."""
    draw = random.Random(1)
    for at in range(configs):
        time = draw.uniform(2, 20) if at else 1
        config = {name: 2 ** (at // 6**place % 6) for place, name in enumerate(NAMES)}
        yield config, [round(time * draw.uniform(1, 1.02), 5) for _ in range(7)]


def cache_file(bench: Bench, configs: int) -> None:
    """As Kernel Tuner leaves one while it runs, without the last braces."""
    with (bench.here / "run.json").open("w") as file:
        file.write(f'{{"kernel_name": "k", "tune_params_keys": {json.dumps(NAMES)}, "cache": {{')
        for config, times in measurements(configs):
            key = ",".join(map(str, config.values()))
            file.write(f'\n"{key}": {json.dumps({**config, "time": times[0], "times": times})},')


def t4_file(bench: Bench, configs: int) -> None:
    with gzip.open(bench.here / "run.json.gz", "wt", compresslevel=1) as file:
        for at, (config, times) in enumerate(measurements(configs)):
            result = {
                "configuration": config,
                "times": {"runtimes": times},
                "invalidity": "correct",
            }
            file.write((",\n" if at else '{"results": [') + json.dumps(result))
        file.write("]}")


@recording_case("`replay --dry-run`, a gzipped T4 file")
def read_t4(bench: Bench, configs: int) -> None:
    file = bench.input(t4_file, configs) / "run.json.gz"
    expect("configs", bench.time("replay", file, "--dry-run", "--json").json()["configs"], configs)


@recording_case("`replay` a Kernel Tuner cache", covers=["replay"])
def replay(bench: Bench, configs: int) -> None:
    said = bench.time("replay", bench.input(cache_file, configs) / "run.json", "--json").json()
    expect("configs", said["counts"]["ok"], configs)
    expect("winner", said["problems"][0]["winner"]["config"], dict.fromkeys(NAMES, 1))
