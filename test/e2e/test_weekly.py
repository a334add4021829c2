"""Published DBs, incumbents, job files of several parts, and `winnow diff`."""

import gzip
import json
import shutil
import signal
from datetime import datetime, timedelta

import pytest
from conftest import lines_of, wait_until

# Config N of problem S takes as many nanoseconds as the file times/S-N says, and fails without it.
COMMAND = """
    [{prefix}parameters]
    N = {values}
    {problems}
    [{prefix}command]
    run = ["sh", "-c", "read t < $HERE/times/$0 && echo t=$t", "{{S}}-{{N}}"]
    metric = 't=(\\S+)'
    {verify}
"""


def table(problems, values="[1, 2, 3]", verified=True, prefix=""):
    listed = "".join(
        f'[[{prefix}problems]]\n    name = "{s}"\n    S = "{s}"\n    ' for s in problems
    )
    verify = 'check = ["true"]' if verified else ""
    return COMMAND.format(prefix=prefix, values=values, problems=listed, verify=verify)


def job(winnow, problems="ab", name="op", **options):
    for problem in problems:
        if not (winnow.directory / f"times/{problem}-3").exists():
            set_times(winnow, problem, 1000, 2000, 3000)
    return winnow.write(f"{name}.toml", table(problems, **options))


def set_times(winnow, problem, *times):
    for n, time in enumerate(times, 1):
        path = winnow.write(f"times/{problem}-{n}", f"{time}\n")
        if time is None:
            path.unlink()


def configs(winnow, *arguments):
    rows = winnow.json("fetch", *arguments)["problems"]
    return {row["problem"]: row["winner"]["config"]["N"] for row in rows}


def reasons(winnow, old, new):
    rows = winnow.json("diff", old, new)["rows"]
    return {row["problem"]: (row["change"], row["reason"]) for row in rows}


def test_a_row_changes_only_on_evidence_and_diff_gives_it(winnow):
    winnow.run("tune", job(winnow, "abcd"), "--publish", "db", "--out", "first.json")
    set_times(winnow, "a", 1000, 990, 3000)
    set_times(winnow, "b", 1000, 960, 3000)
    set_times(winnow, "c", None, 2000, 3000)
    done = winnow.run("tune", "op.toml", "--publish", "db", "--fresh", "--out", "second.json")
    assert "published db@2: 4 rows; 0 added, 2 changed" in done.err
    assert configs(winnow, "db") == {"a": 1, "b": 2, "c": 2, "d": 1}
    assert configs(winnow, "db@1") == {"a": 1, "b": 1, "c": 1, "d": 1}

    why = reasons(winnow, "db@1", "db@2")
    assert why["a"][0] == "kept" and "gained 1.0%" in why["a"][1]
    assert why["b"][0] == "changed" and "faster by 4.2%" in why["b"][1]
    assert why["c"][0] == "changed" and "no longer works: run_error" in why["c"][1]
    assert why["d"] == ("kept", "no challenger was faster")
    for old, new in [
        ("1", "2"),
        ("first.json", "second.json"),
        ("first.json", "db"),
        ("db@1", "2"),
    ]:
        assert reasons(winnow, old, new) == why
    assert "2 changed, 2 kept" in winnow.run("diff", "1", "2", "--exit-code", status=1).out
    winnow.run("diff", "db@2", "second.json", "--exit-code")
    assert "from db@1, and was kept" in winnow.run("why", "2", "--problem", "a").out

    narrow = ["tune", job(winnow, "d", values="[2, 3]"), "--publish", "db"]
    assert "by 100%" in winnow.run(*narrow, status=2).err
    set_times(winnow, "d", 1000, 1020, 3000)
    winnow.run(*narrow)
    why = reasons(winnow, "db@1", "db@3")
    assert "no longer in the job's space" in why["d"][1]
    winnow.run("tune", job(winnow, "b"), "--publish", "db", "--fresh")
    assert reasons(winnow, "db@1", "db@4")["b"][1].startswith("in version 2, the new config is")


def test_without_a_db_the_last_job_holds_the_incumbent_even_outside_a_budget(winnow):
    set_times(winnow, "a", 1010, 1010, 1000)
    winnow.run("tune", job(winnow, "a"))
    set_times(winnow, "a", 990, 990, 1000)
    winnow.run("tune", "op.toml", "--config", "N=1", "--fresh")
    assert [result["config"] for result in winnow.results()] == [{"N": 1}]
    for flags in [[], ["--budget", 1]]:
        (problem,) = winnow.json("tune", "op.toml", "--fresh", *flags)["problems"]
        assert problem["winner"]["config"] == {"N": 3}
        assert problem["incumbent"]["kept"]
    sampled = winnow.write("op.toml", "sample = 2\nsample_seed = 1\n" + table("a"))
    for seed in range(3):
        sampled.write_text(sampled.read_text().replace(f"seed = {seed}", f"seed = {seed + 1}"))
        (problem,) = winnow.json("tune", sampled, "--fresh")["problems"]
        assert problem["winner"]["config"] == {"N": 3}


def test_a_few_shapes_are_laid_over_the_last_version_and_dropping_is_asked_for(winnow):
    winnow.run("tune", job(winnow, "abc"), "--publish", "db")
    set_times(winnow, "b", 3000, 2000, 1000)
    winnow.run("tune", job(winnow, "bd"), "--fresh")
    assert "Would publish db@2" in winnow.run("publish", "db", "last", "--dry-run").out
    version = winnow.json("publish", "db", "last")
    assert (version["version"], version["jobs"], version["rows"]) == (2, ["2"], 4)
    assert configs(winnow, "db") == {"a": 1, "b": 3, "c": 1, "d": 1}
    assert reasons(winnow, "db@1", "db")["a"] == ("kept", "it was not tuned again")
    winnow.run("publish", "db", "2", "--drop-others")
    assert configs(winnow, "db") == {"b": 3, "d": 1}
    assert reasons(winnow, "db@2", "db@3")["a"][0] == "dropped"

    refused = winnow.run("publish", "db", "db@1", status=2).err
    assert "never timed against" in refused and "b of op" in refused
    winnow.run("publish", "db", "db@1", "--allow-uncompared")
    assert configs(winnow, "db") == {"a": 1, "b": 1, "c": 1, "d": 1}
    versions = winnow.json("versions", "db")["versions"]
    assert [version["rows"] for version in versions] == [3, 4, 2, 4]
    assert versions[0]["toolchains"] and versions[0]["date"].endswith("Z")


def test_an_old_job_does_not_bring_back_a_config_that_has_failed_since(winnow):
    winnow.run("tune", job(winnow), "--publish", "db")
    set_times(winnow, "a", None, None, None)
    winnow.run("tune", "op.toml", "--publish", "db", "--fresh", status=1)
    for old in ["1", "db@1"]:
        assert "has failed since" in winnow.run("publish", "db", old, status=2).err
    set_times(winnow, "a", 1000, 2000, 3000)
    winnow.run("tune", "op.toml", "--publish", "db")
    assert configs(winnow, "db") == {"a": 1, "b": 1}


def test_a_row_does_not_serve_another_shape_of_the_same_name(winnow):
    path = job(winnow)
    winnow.run("tune", path, "--publish", "op")
    path.write_text(path.read_text().replace('S = "a"', 'S = "c"'))
    set_times(winnow, "c", 9000, 8000, 7000)
    for command in [("fetch", "op", "--for", path), ("bench", path)]:
        assert "tuned for S=a" in winnow.run(*command, status=2).err
    assert configs(winnow, "op", "--for", path, "--allow-partial") == {"b": 1}
    winnow.run("tune", path, "--publish", "op")
    assert configs(winnow, "op", "--for", path) == {"a": 3, "b": 1}


def test_publications_at_one_time_lose_no_row(winnow, cluster):
    cluster.add_worker(slots=2)
    paths = [job(winnow, name, name) for name in "abcd"]
    for process in [winnow.start("tune", path, "--publish", "db") for path in paths]:
        process.communicate()
    cluster.coordinator.restart()
    assert [version["rows"] for version in winnow.json("versions")["versions"]] == [1, 2, 3, 4]


def test_unverified_rows_are_published_only_when_asked_for(winnow):
    refused = winnow.run("tune", job(winnow, verified=False), "--publish", "db", status=2).err
    assert "--allow-unverified" in refused and "`winnow publish db 1`" in refused
    assert "no DB is published" in winnow.run("fetch", "db", status=2).err
    assert winnow.json("publish", "db", "1", "--allow-unverified")["unverified"] == 2


def test_a_db_that_is_missing_partial_old_or_lacking_is_an_error_that_says_what(winnow):
    assert "there is no store" in winnow.run("fetch", "weekly", status=2).err
    winnow.run("tune", job(winnow, "ab"), "--publish", "weekly")

    def refusal(*arguments):
        error = winnow.run("fetch", *arguments, "--out", "out.csv", status=2).err
        assert not (winnow.directory / "out.csv").exists()
        return error

    assert "did you mean 'weekly'" in refusal("weekley")
    assert "the latest is weekly@1" in refusal("weekly@2")
    assert "2 rows are missing:\n  c of op\n  d of op" in refusal(
        "weekly", "--for", job(winnow, "acd")
    )
    assert "a on gfx942" in refusal("weekly", "--problem", "a", "--device", "gfx942")
    assert "2 rows are older than 1ms" in refusal("weekly", "--max-age", "1ms")
    assert "only winners" in refusal("weekly", "--format", "junit")
    assert "only the winners" in refusal("weekly", "--format", "results-csv")
    assert "did you mean" in winnow.run("tune", "op.toml", "--db", "weekley", status=2).err
    assert configs(winnow, "weekly", "--max-age", "1h", "--problem", "b") == {"b": 1}

    set_times(winnow, "b", None, None, None)
    set_times(winnow, "c", None, None, None)
    winnow.write("op.toml", table("abc"))
    winnow.run("tune", "op.toml", "--publish", "weekly", "--fresh", status=1)
    error = refusal("weekly")
    assert "2 rows are without a config that works" in error and "--allow-partial" in error
    assert configs(winnow, "weekly", "--allow-partial") == {"a": 1}
    assert configs(winnow, "weekly", "--problem", "a") == {"a": 1}
    why = reasons(winnow, "weekly@1", "weekly@2")
    assert (why["b"][0], why["c"][0]) == ("broken", "lacking")

    winnow.run("tune", job(winnow, "bc"), "--publish", "weekly")
    assert configs(winnow, "weekly") == {"a": 1, "b": 1, "c": 1}


def test_a_version_is_fetched_in_any_format_that_holds_winners(winnow):
    winnow.run("tune", job(winnow), "--publish", "op", "--out", "job.h")
    winnow.run("fetch", "op", "--out", "db.h")
    assert lines_of(winnow.directory / "db.h") == lines_of(winnow.directory / "job.h")
    exported = winnow.run("export", "1", "--format", "triton").out
    assert winnow.run("fetch", "op", "--format", "triton").out == exported
    winnow.run("tune", job(winnow, "a", name="other"), "--publish", "op")
    assert "--subject among op, other" in winnow.run("fetch", "op", "--format", "csv", status=2).err
    rows = winnow.run("fetch", "op", "--format", "csv", "--subject", "other").out.splitlines()
    assert len(rows) == 2 and rows[0].startswith("problem,device_class,S,N,time_ns")
    assert len(winnow.json("fetch", "op")["problems"]) == 3


def test_a_file_is_a_first_version_and_holds_the_incumbents(winnow):
    set_times(winnow, "a", 1010, 1000, 3000)
    winnow.run("tune", job(winnow, "a"), "--out", "old.json", "--store", "elsewhere")
    saved = winnow.directory / "old.json"
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    assert winnow.json("publish", "db", "old.json")["files"] == ["old.json"]
    set_times(winnow, "a", 990, 1000, 3000)
    winnow.run("tune", "op.toml", "--publish", "db")
    assert configs(winnow, "db") == {"a": 2}


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("", "no tuning DB"),
        ("[1]", "no tuning DB"),
        ('{"format": "winnow-tuning-db", "version": 1, "problems": [', "bad.json"),
        ('{"format": "winnow-tuning-db", "version": 9, "problems": []}', "upgrade"),
        ('{"format": "winnow-tuning-db", "version": 1, "problems": []}', "nothing to publish"),
        ('{"format": "winnow-tuning-db", "version": 1, "problems": [3]}', "entry 1"),
        (
            '{"format":"winnow-tuning-db","version":1,"problems":[{"problem":"a","winner":4}]}',
            '"winner" must be an object',
        ),
    ],
)
def test_a_bad_file_is_refused(winnow, text, complaint):
    assert complaint in winnow.run("publish", "db", winnow.write("bad.json", text), status=2).err


def test_versions_survive_prune_backup_and_restore(winnow):
    winnow.run("tune", job(winnow), "--publish", "db")
    before = winnow.run("fetch", "db").out
    winnow.run("prune", "--older-than", "1ms")
    assert winnow.json("status")["jobs"] == []
    winnow.run("backup", "copy")
    shutil.rmtree(winnow.directory / ".winnow")
    winnow.run("restore", "copy")
    assert winnow.run("fetch", "db").out == before
    set_times(winnow, "a", 1000, 995, 3000)
    winnow.run("tune", "op.toml", "--publish", "db")
    assert configs(winnow, "db@2") == {"a": 1, "b": 1}


def test_publishing_takes_the_right_and_pools_keep_their_dbs(winnow, cluster):
    cluster.add_worker()
    plain = cluster.issue("plain")
    weekly = cluster.issue("weekly", "--may-publish")
    stranger = cluster.issue("stranger", "--may-publish", "--pool", "other")
    reader = cluster.issue("reader", "--role", "reader")
    refused = winnow.run("tune", job(winnow), "--publish", "db", "--access", plain, status=3)
    assert "may not publish" in refused.err
    assert winnow.json("status")["jobs"] == []

    winnow.run("tune", "op.toml", "--publish", "db", "--access", weekly)
    assert configs(winnow, "db", "--access", reader) == {"a": 1, "b": 1}
    assert winnow.json("versions", "--access", reader)["versions"][0]["publisher"] == "weekly"
    winnow.run("publish", "db", "1", "--access", reader, status=3)
    winnow.run("tune", "op.toml", "--db", "db", "--access", plain)
    assert "name it as 2" in winnow.run("publish", "db", "op", "--access", weekly, status=2).err
    winnow.run("publish", "db", "2", "--access", weekly)

    assert winnow.json("versions", "--access", stranger)["versions"] == []
    winnow.run("fetch", "db", "--out", "db.json")
    winnow.run("fetch", "db", "--access", stranger, status=2)
    winnow.run("publish", "db", "db.json", "--access", stranger, status=3)
    winnow.run("publish", "copy", "db@2", "--store", cluster.store)
    winnow.run("fetch", "copy", "--access", stranger, status=2)

    winnow.run("publish", "open", "db.json", "--store", cluster.store)
    winnow.run("publish", "open", "2", "--access", weekly)
    assert configs(winnow, "open@1", "--access", stranger) == {"a": 1, "b": 1}
    assert "another pool" in winnow.run("fetch", "open", "--access", stranger, status=3).err
    cluster.coordinator.restart()
    assert configs(winnow, "db@2") == {"a": 1, "b": 1}


def test_a_db_from_two_pools_is_hidden_from_each_alone(winnow, cluster):
    tokens = {}
    for pool, problems in {"red": "a", "blue": "b"}.items():
        cluster.add_worker(access=cluster.issue(f"{pool}-rack", "--role", "worker", "--pool", pool))
        tokens[pool] = cluster.issue(pool, "--pool", pool)
        winnow.run("tune", job(winnow, problems), "--pool", pool, "--publish", "db")
    assert configs(winnow, "db@1", "--access", tokens["red"]) == {"a": 1}
    winnow.run("fetch", "db", "--access", tokens["red"], status=3)
    winnow.run("fetch", "db", "--access", tokens["blue"], status=2)
    both = cluster.issue("both", "--pool", "red,blue")
    assert configs(winnow, "db", "--access", both) == {"a": 1, "b": 1}


def test_old_versions_can_be_pruned_and_their_numbers_are_not_used_again(winnow):
    winnow.run("tune", job(winnow), "--publish", "db")
    winnow.run("publish", "db", "1")
    winnow.run("publish", "db", "1")
    prune = ["prune", "--older-than", "1ms", "--db"]
    winnow.run(*prune, "", status=2)
    winnow.run(*prune, "other", status=2)
    assert winnow.json("prune", "--older-than", "1d", "--db", "db")["versions"] == []
    assert winnow.json(*prune, "db", "--dry-run")["versions"] == ["db@1", "db@2"]
    assert winnow.json(*prune, "db")["versions"] == ["db@1", "db@2"]
    winnow.run("fetch", "db@1", status=2)
    assert configs(winnow, "db") == {"a": 1, "b": 1}
    assert winnow.json("publish", "db", "1")["version"] == 4


def test_a_row_is_dated_by_its_own_final_and_not_by_the_end_of_its_job(winnow, cluster):
    cluster.add_worker()
    winnow.run("tune", job(winnow, "a"), "--arch", "cpu,gfx950", "--patience", "2500ms", status=3)
    version = winnow.json("publish", "db", "1", "--allow-unfinished")
    (row,) = winnow.json("fetch", "db", "--allow-partial")["problems"]
    tuned, published = map(datetime.fromisoformat, (row["tuned"], version["date"]))
    assert published - tuned >= timedelta(seconds=2)


def test_one_file_covers_several_parts_and_a_failure_leaves_the_others(winnow):
    job(winnow, "ab")
    inline = table("a", values="[2, 3]", prefix="parts.")
    winnow.write(
        "week.toml",
        f"""
    [[parts]]
    job = "op.toml"
    arch = ["cpu", "gfx950"]
    [[parts]]
    name = "quick"
    db_suffix = "-quick"
    {inline}""",
    )
    assert [part["configs"] for part in winnow.json("tune", "week.toml", "--dry-run")["parts"]] == [
        6,
        2,
    ]
    week = winnow.json("tune", "week.toml", "--publish", "db", status=3)
    assert {part["name"]: part["state"] for part in week["jobs"]} == {
        "week/op/cpu": "done", "week/op/gfx950": "failed", "week/quick": "done",
    }  # fmt: skip
    assert [(one["db"], one["gaps"]) for one in week["published"]] == [("db", 2), ("db-quick", 0)]
    assert configs(winnow, "db-quick") == {"a": 2}
    assert configs(winnow, "db", "--device", "cpu") == {"a": 1, "b": 1}
    assert "a of op on gfx950: job" in winnow.run("fetch", "db", status=2).err

    again = winnow.json("tune", "week.toml", "--part", "op", "--arch", "cpu")
    assert [(part["name"], part["reused"]) for part in again["jobs"]] == [("week/op/cpu", 6)]
    assert "did you mean 'quick'" in winnow.run("tune", "week.toml", "--part", "quik", status=2).err
    clash = winnow.write("clash.toml", '[[parts]]\njob = "op.toml"\n' * 2 + 'name = "again"\n')
    assert "op and again both tune a" in winnow.run("tune", clash, "--publish", "db", status=2).err
    assert "only `winnow tune`" in winnow.run("sweep", "week.toml", status=2).err


def test_parts_that_all_fail_say_so_once_and_publish_nothing(winnow):
    job(winnow, "a")
    parts = '[[parts]]\njob = "op.toml"\nname = "x"\n[[parts]]\njob = "op.toml"\ndb_suffix = "-2"\n'
    week = winnow.write("week.toml", 'arch = ["gfx950"]\n' + parts)
    err = winnow.run("tune", week, "--publish", "db", status=3).err
    assert "week/x/gfx950, week/op/gfx950: " in err and "winnow publish" not in err


def test_interrupted_parts_publish_nothing_and_are_resumed(winnow):
    for name in "xy":
        slow = table("a").replace(
            "read t", "echo >> $HERE/log; test -e $HERE/go || sleep 60; read t"
        )
        winnow.write(f"{name}.toml", slow)
    set_times(winnow, "a", 1000, 2000, 3000)
    winnow.write("week.toml", '[[parts]]\njob = "x.toml"\n[[parts]]\njob = "y.toml"\n')
    running = winnow.start("tune", "week.toml", "--publish", "db")
    wait_until(
        lambda: lines_of(winnow.directory / "log") and len(winnow.json("status")["jobs"]) == 2
    )
    running.send_signal(signal.SIGINT)
    assert running.wait(60) == 130
    assert [one["state"] for one in winnow.json("status")["jobs"]] == ["interrupted"] * 2
    assert winnow.json("versions")["versions"] == []
    assert "--allow-unfinished" in winnow.run("publish", "db", "1", status=2).err
    winnow.write("go", "")
    (version,) = winnow.json("tune", "week.toml", "--publish", "db")["published"]
    assert (sorted(version["jobs"]), version["rows"]) == (["1", "2"], 2)


KERNEL = """
    extern "C" void twice(float* out, const float* in, int n) {
      for (int pass = 0; pass < (KIND == 0 ? 1 : KIND == 1 ? PASSES : 20); ++pass) {
        for (int i = 0; i < n; ++i) out[i] = 2 * in[i];
        asm volatile("" ::: "memory");
      }
    }
"""

KERNEL_JOB = """
    [parameters]
    KIND = [0, 1, 2]
    [toolchain]
    environment = {{ RELEASE = "{release}" }}
    [kernel]
    language = "host"
    source = "twice.cc"
    name = "twice"
    arguments = [
      {{ name = "out", type = "float", size = 20000, access = "inout" }},
      {{ name = "in", type = "float", size = 20000 }},
      {{ name = "n", type = "int", value = {n} }},
    ]
    [kernel.reference]
    source = "reference.cc"
    name = "twice"
"""


def test_a_heat_is_kept_while_its_code_object_is_and_why_names_what_changed(winnow):
    def tune(passes, release, n=20000):
        winnow.write("twice.cc", KERNEL.replace("PASSES", str(passes)))
        return winnow.json("tune", winnow.write("k.toml", KERNEL_JOB.format(release=release, n=n)))

    winnow.write("reference.cc", KERNEL.replace("KIND", "0").replace("PASSES", "1"))
    first = tune(10, "1")
    upgraded = tune(10, "2")
    assert upgraded["problems"][0]["environment"] != first["problems"][0]["environment"]
    assert upgraded["reused"] == 3
    assert tune(11, "2")["reused"] == 2
    assert "Stale since job 2, for 1 config: the code object changed" in winnow.run("why", "3").out
    assert "stale: the code object changed." in winnow.run("why", "3", "--config", "KIND=1").out
    assert tune(11, "2", n=10000)["reused"] == 0
    assert "for 3 configs: the launch changed" in winnow.run("why", "4").out


def test_two_halves_of_a_recording_have_the_same_winner(winnow, recordings):
    whole = json.loads(
        gzip.decompress((recordings / "dedispersion_MI250X_T4.json.gz").read_bytes())
    )
    timed = [one for one in whole["results"] if one["times"].get("runtimes")]
    timed.sort(key=lambda one: min(one["times"]["runtimes"]))

    def week(half, gain=0):
        results = json.loads(json.dumps(timed[:200]))
        for one in results:
            one["times"]["runtimes"] = one["times"]["runtimes"][half::2]
        if gain:
            best = timed[0]["times"]["runtimes"]
            results[-1]["times"]["runtimes"] = [t / (1 + gain) for t in best[half::2]]
        winnow.write("week.json", json.dumps({**whole, "results": results}))
        winnow.run("replay", "week.json", "--fresh", "--publish", "db", "--allow-unverified")

    week(0)
    week(1)
    winnow.run("diff", "db@1", "db@2", "--exit-code")
    week(1, gain=0.04)
    assert "is faster by" in winnow.run("diff", "db@2", "db@3", "--exit-code", status=1).out
