"""Quick lists of real runs on the stand-ins, judged by the true times."""

import pytest
from rocmlir import MI300X, Build

SIZES = [512, 1024, 1536, 2048, 2560]
SOURCES = [["--job", "last"], ["db.tsv.debug"]]


def gemm(m):
    return f"-t f16 -transA false -transB false -transO false -g 1 -m {m} -n 1024 -k 1024"


def tune(winnow, build, sizes, *flags):
    winnow.write("configs", "\n".join(map(gemm, sizes)))
    arguments = ["--mlir-build-dir", build.path, "--op", "gemm", "-c", "configs", "-o", "db.tsv"]
    winnow.run("tuning-runner", *arguments, *flags)


def true_times(build, m):
    truth = build.truth(f"-operation gemm -t f16 --arch {MI300X} -g 1 -m {m} -n 1024 -k 1024")
    return {config: ns for config, (fate, ns) in truth.items() if fate == "ok"}


def check_lists(winnow, build, sizes, wrong):
    tune(winnow, build, sizes, "--debug-quick-tune-data")
    verified = {event["config"] for event in build.events("run")}
    assert wrong <= verified
    lists = [winnow.json("quick-tuning-gen", *source, "--op", "gemm") for source in SOURCES]
    assert lists[0] == lists[1]
    [found] = lists[0]
    chosen = set(found["configs"])
    assert found["problems"] == len(sizes) and chosen <= verified - wrong
    for m in sizes:
        times = {config: ns for config, ns in true_times(build, m).items() if config not in wrong}
        assert min(times.values()) >= 0.93 * min(times[c] for c in chosen & times.keys())


@pytest.mark.parametrize("dialect", ["R", "T"])
def test_a_list_covers_every_problem_and_holds_no_wrong_config(winnow, dialect):
    build = Build(winnow, dialect, full=60)
    # Either would cover all by itself. One is wrong everywhere, and one on a single problem.
    always, once = list(true_times(build, SIZES[0]))[:2]
    for m in SIZES:
        best = min(true_times(build, m).values())
        build.plant(always, f"-m {m}", time_ns=round(best * 1.01), fate="wrong")
        build.plant(once, f"-m {m}", time_ns=round(best * 0.99))
    build.plant(once, f"-m {SIZES[2]}", fate="wrong")
    check_lists(winnow, build, SIZES, {always, once})


def test_so_does_one_from_recorded_times(winnow, recordings):
    build = Build(winnow)
    for m, gpu in zip(SIZES, ["A100", "MI250X", "W6600"], strict=False):
        build.recording(recordings / f"convolution_{gpu}_T4.json.gz", f"-m {m}", limit=300)
    times = true_times(build, SIZES[0])
    wrong = min(times, key=times.get)
    build.plant(wrong, fate="wrong")
    check_lists(winnow, build, SIZES[:3], {wrong})


def test_a_problem_that_only_a_wrong_config_covers_is_said_to_fall_short(winnow):
    build = Build(winnow)
    build.space({"a": 10000, "b": 10900, "c": 30000}, "-m 512")
    build.space({"a": 10000, "b": 30000, "c": 20000}, "-m 1024")
    build.plant("a", "-m 1024", fate="wrong")
    tune(winnow, build, SIZES[:2], "--debug-quick-tune-data")
    for source in SOURCES:
        run = winnow.run("quick-tuning-gen", *source, "--op", "gemm")
        assert run.out.endswith("f16: 2 configs\n   1: b\n   2: c\n")
        assert "leaves out 1 near-best config" in run.err and "1 of 2 problems below" in run.err


def test_the_slowest_of_a_plateau_has_its_row_and_makes_the_list_shorter(winnow):
    build = Build(winnow, "R")
    plateau = [f"v4:{at},64,8,32,32,16,8,1,1,2,0,0,1,1" for at in range(270)]
    build.space({config: 50_000_000 + 10_000 * at for at, config in enumerate(plateau)})
    build.plant(plateau[-1], f"-m {SIZES[1]}", time_ns=25_000_000)
    tune(winnow, build, SIZES[:2], "--debug-quick-tune-data")
    assert {event["config"] for event in build.events("run")} == set(plateau)
    assert (winnow.directory / "db.tsv.debug").read_text().count("\tv4:") == 2 * len(plateau)
    for source in SOURCES:
        [found] = winnow.json("quick-tuning-gen", *source, "--op", "gemm")
        assert found["configs"] == [plateau[-1]]


def test_a_job_that_verified_only_its_winners_gives_no_list(winnow):
    tune(winnow, Build(winnow), SIZES[:1])
    for command in ["quick-tuning-gen --op gemm --job last", "export last --out x.debug"]:
        assert "--debug-quick-tune-data" in winnow.run(*command.split(), status=2).err
    assert not (winnow.directory / "x.debug").exists()
