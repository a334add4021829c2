import csv
import json
import time
from xml.etree import ElementTree

import pytest
from conftest import lines_of

# A config takes TILE x N microseconds, times what the file slow-PROBLEM says. It is half as
# slow again until the log has as many checks as finals-PROBLEM says.
KERNEL = """
    #!/bin/sh
    echo "$1 $2 $3 gpu=$ROCR_VISIBLE_DEVICES" >> $HERE/log
    percent=100
    [ -f $HERE/slow-$1 ] && read percent < $HERE/slow-$1
    [ -f $HERE/broken-$2 ] && exit 9
    if [ -f $HERE/finals-$1 ]; then
      [ "$(grep -c "^$1 check" $HERE/log)" -lt "$(cat $HERE/finals-$1)" ] && percent=150
    fi
    sleep 0.02
    echo "t=$(($2 * $3 * percent * 10))"
"""

JOB = """
    name = "toy"
    [parameters]
    TILE = [4, 2, 1]
    [command]
    files = ["kernel.sh"]
    run = ["./kernel.sh", "{{problem}}", "{{TILE}}", "{{N}}"]
    check = ["sh", "-c", "echo $0 check >> $HERE/log", "{{problem}}"]
    metric = 't=(\\S+)'
    {command}
    [bench]
    flops = "2000 * N"
    {bench}
"""

VENDOR = """
    [bench.baselines.vendor]
    files = ["kernel.sh"]
    run = ["./kernel.sh", "vendor", "3", "{N}"]
    metric = 't=(\\S+)'
"""


def write_job(winnow, problems=None, bench="", command=""):
    winnow.write("kernel.sh", KERNEL.lstrip("\n")).chmod(0o755)
    problems = (problems or {"a": 10}).items()
    tables = ", ".join(f"{{ name = {json.dumps(name)}, N = {n} }}" for name, n in problems)
    text = f"problems = [{tables}]\n" + JOB.format(bench=bench, command=command)
    return winnow.write("job.toml", text)


def publish(winnow, *flags):
    winnow.run("tune", "job.toml", "--publish", "toy", *flags)
    (winnow.directory / "log").unlink()


def cells(summary, problem=0):
    return summary["problems"][problem]["contenders"]


def each(summary, field, problem=0):
    return {name: cell.get(field) for name, cell in cells(summary, problem).items()}


def test_contenders_take_turns_and_every_format_has_them(winnow):
    write_job(winnow, bench="default = { TILE = 8 }\n" + VENDOR)
    winnow.run("tune", "job.toml", "--config", "TILE=2", "--out", "quick.json")
    publish(winnow)
    flags = ["--quick-db", "quick.json", "--out", "out.csv", "--junit", "out.xml"]
    summary = winnow.json("bench", "job.toml", *flags)
    assert summary["kind"] == "bench"
    times = {"untuned": 80_000, "tuned": 10_000, "quick": 20_000, "vendor": 30_000}
    assert each(summary, "time_ns") == times
    assert cells(summary)["tuned"]["speedup"] == 8
    assert cells(summary)["tuned"]["tflops"] == 0.002
    assert cells(summary)["tuned"]["verified"]
    assert "toy@1" in summary["contenders"][1]["source"]
    assert any("no history" in note for note in summary["notes"])

    turns = [line.split()[1] for line in lines_of(winnow.directory / "log") if "check" not in line]
    assert sorted(turns[-4:]) == sorted(turns[-8:-4]) == ["1", "2", "3", "8"]
    rows = list(csv.DictReader(lines_of(winnow.directory / "out.csv")))
    assert {row["contender"]: float(row["time_ns"]) for row in rows} == times
    assert ElementTree.parse(winnow.directory / "out.xml").getroot().get("tests") == "4"
    assert "8.00x" in winnow.run("status", "last").out
    assert len(winnow.results()) == 4
    assert not winnow.processes()


def test_a_baseline_that_fails_hides_nothing(winnow):
    broken = """
        [bench.baselines.absent]
        run = ["no-such-program"]
        [bench.baselines."=crash"]
        run = ["sh", "-c", "echo '=1+1 went wrong'; exit 7"]
        [bench.baselines.unbuilt]
        compile = ["false"]
        run = ["true"]
    """
    write_job(winnow, bench=VENDOR + broken)
    publish(winnow)
    summary = winnow.json("bench", "job.toml", "--out", "out.csv")
    assert each(summary, "outcome") == {
        "untuned": "ok", "tuned": "ok", "vendor": "ok",
        "absent": "run_error", "=crash": "run_error", "unbuilt": "compile_error",
    }  # fmt: skip
    assert "no-such-program" in cells(summary)["absent"]["message"]
    assert "the baseline absent failed" in winnow.run("status", "last").out
    for row in csv.reader(lines_of(winnow.directory / "out.csv")):
        assert not any(cell.startswith("=") for cell in row)


def test_running_untuned_must_be_asked_for(winnow):
    write_job(winnow)
    assert "--allow-untuned" in winnow.run("bench", "job.toml", status=2).err
    assert "nowhere.json" in winnow.run("bench", "job.toml", "--db", "nowhere.json", status=2).err
    assert not lines_of(winnow.directory / "log")
    assert "UNTUNED" in winnow.run("bench", "job.toml", "--allow-untuned").out

    publish(winnow)
    time.sleep(0.01)
    assert "toy@1" in winnow.run("bench", "job.toml", "--max-age", "1ms", status=2).err
    write_job(winnow, {"a": 10, "wide": 20})
    assert "wide" in winnow.run("bench", "job.toml", status=2).err
    winnow.run("bench", "job.toml", "--problem", "a")
    summary = winnow.json("bench", "job.toml", "--allow-untuned")
    assert each(summary, "time_ns", 0) == {"untuned": 40_000, "tuned": 10_000}
    assert each(summary, "time_ns", 1) == {"untuned": 80_000, "tuned": None}
    assert any("UNTUNED" in note and "wide" in note for note in summary["notes"])


def test_a_regression_fails_until_it_is_fixed_or_accepted(winnow):
    write_job(winnow, {"a": 10, "b": 20})
    publish(winnow)
    winnow.run("bench", "job.toml")
    winnow.write("slow-b", "105\n")
    for _ in range(2):
        summary = winnow.json("bench", "job.toml", status=1)
        assert each(summary, "verdict", 0) == {"untuned": "steady", "tuned": "steady"}
        assert each(summary, "verdict", 1) == {"untuned": "slower", "tuned": "slower"}
        assert cells(summary, 0)["tuned"]["measurements"] == 1
        assert cells(summary, 1)["tuned"]["measurements"] == 3
        assert cells(summary, 1)["tuned"]["change"] == pytest.approx(0.05)
    assert "5.0% slower" in winnow.run("wait", "last", status=1).out
    assert "tuned is slower" in winnow.run("why", "last").out

    winnow.run("bench", "job.toml", "--problem", "b", "--threshold", "10", "--no-record")
    assert each(winnow.json("bench", "job.toml", "--accept"), "verdict", 1)["tuned"] == "accepted"
    history = cells(winnow.json("bench", "job.toml"), 1)["tuned"]["history"]
    assert [n["verdict"] for n in history] == ["new", "slower", "slower", "accepted", "steady"]


def test_a_regression_outlasts_a_prune(winnow):
    write_job(winnow)
    publish(winnow)
    for _ in range(2):
        winnow.run("bench", "job.toml")
    winnow.run("bench", "job.toml", "--no-record")
    winnow.run("prune", "--older-than", "1ms")
    assert [job["job"] for job in winnow.json("status")["jobs"]] == ["3"]
    winnow.run("report", "3")
    winnow.write("slow-a", "150\n")
    winnow.run("bench", "job.toml", status=1)


def test_only_a_publisher_changes_the_nightlys_history(winnow, cluster):
    cluster.add_worker()
    write_job(winnow)
    publish(winnow)
    nightly = ["bench", "job.toml", "--access", cluster.issue("nightly", "--may-publish")]
    developer = ["bench", "job.toml", "--access", cluster.issue("developer")]
    winnow.run(*nightly)
    winnow.write("slow-a", "150\n")
    assert each(winnow.json(*developer, "--accept"), "verdict")["tuned"] == "accepted"
    winnow.run(*developer)
    winnow.run(*nightly, status=1)
    winnow.run("bench", "job.toml", "--accept")
    winnow.run(*nightly)


def test_what_a_db_lacks_on_one_chip_stops_only_that_chips_bench(winnow):
    write_job(winnow, {"a": 10, "b": 20}, command='device = "gpu"')
    winnow.use_stand_in_gpus("gfx942")
    winnow.run("tune", "job.toml", "--out", "db.json")
    db = json.loads((winnow.directory / "db.json").read_text())
    old = {"tuned": "2020-01-01T00:00:00Z"}
    a, b = ({"problem": row["problem"], "arch": "gfx90a"} for row in db["problems"])
    winner = {"winner": db["problems"][0]["winner"]}
    db["problems"] += [a | winner, b | winner | old, a | {"arch": "gfx950"}]
    winnow.write("db.json", json.dumps(db))

    bench = ["bench", "job.toml", "--db", "db.json"]
    assert "UNTUNED" not in winnow.run(*bench).out
    winnow.use_stand_in_gpus("gfx90a")
    assert "--max-age" in winnow.run(*bench, status=2).err
    assert "2020-01-01" in winnow.run(*bench, "--arch", "gfx90a", status=2).err
    summary = winnow.json(*bench, "--allow-untuned")
    assert [each(summary, "time_ns", at)["tuned"] for at in (0, 1)] == [10_000, None]
    assert any("UNTUNED" in note for note in summary["notes"])


def test_a_budgets_note_does_not_hide_that_a_bench_is_untuned(winnow):
    write_job(winnow, command='device = "gpu"')
    winnow.use_stand_in_gpus("gfx942")
    winnow.run("tune", "job.toml", "--budget", 2, "--out", "db.json")
    winnow.use_stand_in_gpus("gfx90a")
    out = winnow.run("bench", "job.toml", "--db", "db.json", "--allow-untuned").out
    assert "a budget cut short" in out and "UNTUNED" in out


def test_a_slow_moment_is_measured_again_and_does_not_count(winnow):
    write_job(winnow)
    publish(winnow)
    winnow.run("bench", "job.toml")
    (winnow.directory / "log").unlink()
    winnow.write("finals-a", "1")
    summary = winnow.json("bench", "job.toml")
    assert each(summary, "verdict") == {"untuned": "cleared", "tuned": "cleared"}
    assert each(summary, "time_ns") == {"untuned": 40_000, "tuned": 10_000}


def test_a_slow_card_is_no_regression_if_the_baseline_shows_it(winnow):
    write_job(winnow, bench=VENDOR)
    publish(winnow)
    winnow.run("bench", "job.toml")
    winnow.write("slow-a", "120\n")
    winnow.write("slow-vendor", "120\n")
    summary = winnow.json("bench", "job.toml")
    assert each(summary, "verdict") == {
        "untuned": "steady",
        "tuned": "steady",
        "vendor": "accepted",
    }
    assert each(summary, "time_ns")["tuned"] == 12_000
    winnow.write("slow-vendor", "100\n")
    assert each(winnow.json("bench", "job.toml", status=1), "verdict")["tuned"] == "slower"


def test_each_part_of_a_file_is_a_bench_with_its_own_db_history_and_report(winnow):
    write_job(winnow)
    inline = JOB.format(bench="default = { TILE = 8 }", command="").replace("[4, 2, 1]", "[4, 2]")
    for table in ("parameters", "command", "bench"):
        inline = inline.replace(f"[{table}]", f"[parts.{table}]")
    parts = '[[parts]]\njob = "job.toml"\nname = "full"\n[[parts]]\ndb_suffix = "-quick"\n'
    winnow.write("week.toml", parts + 'problems = [{ name = "a", N = 10 }]\n' + inline)
    assert "part full: " in winnow.run("bench", "week.toml", status=2).err
    winnow.run("tune", "week.toml", "--publish", "week")

    jobs = winnow.json("bench", "week.toml", "--out", "night.csv")["jobs"]
    assert {job["name"]: each(job, "time_ns") for job in jobs} == {
        "week-bench/full": {"untuned": 40_000, "tuned": 10_000},
        "week-bench/toy": {"untuned": 80_000, "tuned": 20_000},
    }
    assert {each(job, "verdict")["tuned"] for job in jobs} == {"new"}
    assert "80000" in (winnow.directory / "night.toy.csv").read_text()
    assert "80000" not in (winnow.directory / "night.full.csv").read_text()
    winnow.write("slow-a", "110\n")
    out = winnow.run("bench", "week.toml", "--part", "toy", "--db", "week", status=1).out
    assert "FAILED: week-bench/toy: regression in tuned of a" in out and "full" not in out
    assert "db_suffix" in winnow.run("bench", "week.toml", "--db", "week@1", status=2).err


def test_new_lost_and_unmeasured_problems_are_listed_and_keep_their_history(winnow):
    write_job(winnow, {"a": 10, "gone": 20, "fresh": 30})
    publish(winnow)
    write_job(winnow, {"a": 10, "gone": 20})
    winnow.run("bench", "job.toml")
    assert not winnow.json("bench", "job.toml", "--problem", "a")["lost"]

    write_job(winnow, {"a": 10, "fresh": 30})
    broken = winnow.write("broken-1", "")
    summary = winnow.json("bench", "job.toml", status=1)
    assert [lost["problem"] for lost in summary["lost"]] == ["gone"]
    assert each(summary, "verdict", 0) == {"untuned": "steady", "tuned": "unmeasured"}
    assert each(summary, "verdict", 1)["untuned"] == "new"
    notes = "\n".join(summary["notes"])
    assert all(word in notes for word in ["lost", "gone", "new", "fresh", "unmeasured"])

    broken.unlink()
    write_job(winnow, {"a": 10, "gone": 20})
    summary = winnow.json("bench", "job.toml")
    assert each(summary, "verdict", 0)["tuned"] == each(summary, "verdict", 1)["tuned"] == "steady"
    other = winnow.json("bench", "job.toml", "--series", "branch", "--problem", "a")
    assert each(other, "verdict")["tuned"] == "new"


def test_on_a_cluster_a_baseline_shares_the_card_and_each_class_needs_its_rows(winnow, cluster):
    winnow.use_stand_in_gpus("gfx942,gfx942,gfx90a")
    cluster.add_worker(env={"ROCR_VISIBLE_DEVICES": "0,1"})
    cluster.add_worker(env={"ROCR_VISIBLE_DEVICES": "2"})
    write_job(winnow, bench=VENDOR, command='device = "gpu"')
    winnow.run("tune", "job.toml", "--arch", "gfx942", "--out", "db.json")
    (winnow.directory / "log").unlink()

    job = winnow.json("bench", "job.toml", "--db", "db.json", "--arch", "gfx942", "--detach")["job"]
    assert each(winnow.json("wait", job), "time_ns")["vendor"] == 30_000
    runs = [line.split() for line in lines_of(winnow.directory / "log") if "check" not in line]
    assert {run[1] for run in runs[-9:]} == {"1", "3", "4"}
    assert len({run[3] for run in runs[-9:]} | {"gpu="}) == 2
    refused = winnow.run("bench", "job.toml", "--db", "db.json", "--arch", "gfx90a", status=2)
    assert "gfx90a" in refused.err


def test_a_db_of_another_device_is_refused_by_the_worker(winnow):
    write_job(winnow, command='device = "gpu"')
    winnow.use_stand_in_gpus("gfx942")
    winnow.run("tune", "job.toml", "--out", "db.json")
    winnow.use_stand_in_gpus("gfx90a")
    error = winnow.run("bench", "job.toml", "--db", "db.json", status=2).err
    assert "no row on gfx90a" in error


def test_a_host_kernel_is_verified_and_a_wrong_one_fails(winnow):
    from test_tune import SALTED_JOB, salted

    job = salted(winnow)
    winnow.run("tune", job, "--config", "KIND=5", "--out", "db.json")
    summary = winnow.json("bench", job, "--db", "db.json")
    assert each(summary, "config") == {"untuned": {"KIND": 0}, "tuned": {"KIND": 5}}
    assert each(summary, "verified") == {"untuned": True, "tuned": True}
    winnow.write("salted.toml", SALTED_JOB + "[bench]\ndefault = { KIND = 3 }")
    summary = winnow.json("bench", job, "--db", "db.json", "--threshold", "1000", status=1)
    assert each(summary, "outcome") == {"untuned": "wrong_result", "tuned": "ok"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("default = { TILES = 1 }", "TILE"),
        ("default = {}", "TILE"),
        ("max_age = 7", "max_age"),
        ("threshold_percent = 0.05", "write 5 for 5%"),
        ('[bench.baselines.tuned]\nrun = ["true"]', "another name"),
        ('[bench.baselines.x]\nrun = ["echo", "{TILE}"]', "TILE"),
        ('[[bench.baselines]]\nrun = ["true"]', "its own table"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(winnow, table, message):
    write_job(winnow, bench=table)
    error = winnow.run("bench", "job.toml", "--allow-untuned", status=2).err
    assert "job.toml:" in error
    assert message in error
