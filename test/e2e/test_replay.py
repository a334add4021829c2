import gzip
import json
import math
import os
import statistics


def recorded(path):
    """Each config's samples in nanoseconds."""
    with gzip.open(path) as file:
        results = json.load(file)["results"]
    return {
        json.dumps(result["configuration"], sort_keys=True): [
            1e6 * sample for sample in result["times"]["runtimes"]
        ]
        for result in results
        if result["times"].get("runtimes")
    }


def test_a_recording_past_the_limit_is_refused_without_being_kept(winnow):
    (winnow.directory / "packed.json.gz").write_bytes(gzip.compress(b" " * 2**20) * 1025)
    with (winnow.directory / "plain.json").open("w") as file:
        file.truncate(2**30 + 1)
    for name in ["packed.json.gz", "plain.json"]:
        process = winnow.start("replay", name)
        assert "at most 1024 MiB" in process.stderr.read()
        assert os.wait4(process.pid, 0)[2].ru_maxrss < 2**19  # In KiB.


def test_a_large_packed_recording_is_read_whole(winnow):
    result = {"configuration": {"X": 7}, "invalidity": "correct", "times": {"runtimes": [1.0]}}
    pieces = [b'{"results": [', b" " * 2**20, json.dumps(result).encode() + b"]}"]
    start, spaces, end = map(gzip.compress, pieces)
    (winnow.directory / "run.json.gz").write_bytes(start + spaces * 70 + end)
    assert winnow.json("replay", "run.json.gz")["problems"][0]["winner"]["config"] == {"X": 7}


def test_real_recordings_give_true_winners_for_little_over_one_launch_each(winnow, recordings):
    ratios = []
    for path in sorted(recordings.glob("*_T4.json.gz")):
        samples = recorded(path)
        medians = {config: statistics.median(values) for config, values in samples.items()}
        best = min(medians.values())
        summary = winnow.json("replay", path)
        config = summary["problems"][0]["winner"]["config"]
        assert medians[json.dumps(config, sort_keys=True)] <= 1.01 * best
        for result in winnow.results():
            truth = medians.get(json.dumps(result["config"], sort_keys=True), math.inf)
            if truth <= 1.1 * best:
                assert abs(result["time_ns"] / truth - 1) <= 0.03
        floor = sum(values[0] for values in samples.values())
        ratios.append(1e9 * summary["seconds"]["device"] / floor)
    print("device time over the floor:", ratios)
    assert len(ratios) == 4
    assert statistics.geometric_mean(ratios) <= 1.3
    assert max(ratios) <= 2


def test_exports_can_be_replayed(winnow):
    cache = {
        str(n): {
            "N": n,
            "time": 1 + abs(n - 7),
            "times": [1 + abs(n - 7) + i / 1000 for i in range(32)],
        }
        for n in range(20)
    }
    header = {"device_name": "made-up", "kernel_name": "k", "tune_params_keys": ["N"]}
    winnow.write(
        "cache.json", json.dumps({**header, "tune_params": {"N": [*range(20)]}, "cache": cache})
    )
    first = winnow.json("replay", "cache.json", "--no-early-stop", "--measurements", "full")
    assert first["problems"][0]["winner"]["config"] == {"N": 7}
    for name in ("t4", "kernel-tuner-cache"):
        winnow.run("export", "1", "--format", name, "--out", "again.json")
        again = winnow.json("replay", "again.json")
        assert again["counts"] == first["counts"]
        assert again["problems"][0]["winner"]["config"] == {"N": 7}
