"""What `--out` does to a file that is already there."""

import json

import pytest
from rocmlir import MI300X, Build
from test_rocmlir_driver import job as rocmlir_job
from test_weekly import job, set_times


def rows(winnow):
    db = json.loads((winnow.directory / "db.json").read_text())
    return [
        (row.get("subject", db["subject"]), row["problem"], row["winner"]["config"]["N"])
        for row in db["problems"]
    ]


def test_a_db_keeps_the_rows_that_a_tune_has_no_winner_for(winnow):
    assert "keeps" not in winnow.run("tune", job(winnow, "abc"), "--out", "db.json").err
    set_times(winnow, "b", 1000, 500, 3000)
    narrowed = winnow.run("tune", "op.toml", "--problem", "b", "--fresh", "--out", "db.json")
    assert "db.json keeps 2 rows" in narrowed.err
    expected = [("op", "a", 1), ("op", "b", 2), ("op", "c", 1)]
    assert sorted(rows(winnow)) == expected

    set_times(winnow, "a", None, None, None)
    winnow.run("tune", "op.toml", "--fresh", "--out", "db.json", status=1)
    assert rows(winnow) == expected

    winnow.run("tune", job(winnow, "c", name="other"))
    assert winnow.json("export", "last", "--out", "db.json") == {"files": ["db.json"]}
    assert rows(winnow) == [("other", "c", 1), *expected]
    assert winnow.json("publish", "db", "db.json")["rows"] == 4


def test_two_files_called_job_do_not_replace_each_others_rows(winnow):
    for file, x in [("one/job.toml", 1), ("two/../two/job.toml", 2)]:
        winnow.write(file[-12:], f"parameters.X = [{x}]\ncommand.run = ['true']")
        winnow.run("tune", file, "--out", "db.json")
    db = json.loads((winnow.directory / "db.json").read_text())
    assert {row["problem"]: row["winner"]["config"] for row in db["problems"]} == {
        "one": {"X": 1},
        "two": {"X": 2},
    }


def test_a_row_that_stays_says_what_it_said(winnow):
    values = "parameters = {F = [2.0], I = [2], T = ['é\"']}\ncommand.run = ['true']"
    winnow.run("tune", winnow.write("first.toml", values), "--out", "db.json")
    before = json.loads((winnow.directory / "db.json").read_text())
    winnow.run("tune", job(winnow, "a"), "--out", "db.json")
    kept = json.loads((winnow.directory / "db.json").read_text())["problems"][1]
    inherited = {key: before[key] for key in ["backend", "subject", "job", "tuned"]}
    assert repr(kept) == repr(before["problems"][0] | inherited)


def test_a_damaged_db_is_left_alone_and_another_file_is_replaced(winnow):
    winnow.write("db.json", "anything")
    winnow.run("tune", job(winnow), "--out", "db.json")
    whole = (winnow.directory / "db.json").read_text()
    assert "is no tune" in winnow.run("sweep", "op.toml", "--out", "db.json", status=2).err
    assert (winnow.directory / "db.json").read_text() == whole

    damaged = winnow.write("db.json", whole[:-20])
    assert "winnow export 3" in winnow.run("tune", "op.toml", "--out", "db.json", status=2).err
    assert damaged.read_text() == whole[:-20]


@pytest.mark.parametrize("name", ["tuned.h", "tuned.py"])
def test_a_job_with_no_winner_leaves_generated_code_as_it_is(winnow, name):
    winnow.run("tune", job(winnow, "a"), "--out", name)
    before = (winnow.directory / name).read_text()
    set_times(winnow, "a", None, None, None)
    assert "left as it is" in winnow.run("tune", "op.toml", "--fresh", "--out", name, status=1).err
    winnow.run("export", "last", "--out", name, status=1)
    assert (winnow.directory / name).read_text() == before


def test_rocmlirs_db_keeps_its_other_lines_as_they_are(winnow):
    build = Build(winnow, gpus=MI300X, configs={"fast": 1000, "slow": 9000})
    older = "# a note\ngfx90a\t-t f32 -g 1 -m 8 -n 8 -k 8\tv2:1\n"
    db = winnow.write("db.tsv", older)
    winnow.run("tune", rocmlir_job(winnow, build, (64, 128)), "--out", db)
    header, small, large = db.read_text().removeprefix(older).splitlines()
    assert header.startswith("# arch")

    stale = small.replace("\tfast\t", "\tstale\t")
    db.write_text(f"{older}{header}\n{stale}\n{large}")
    done = winnow.run("tune", rocmlir_job(winnow, build, (64,)), "--out", db)
    assert "keeps 2 rows" in done.err
    *kept, renewed = db.read_text().splitlines()
    assert kept == [*older.splitlines(), header, large]
    assert renewed.split("\t")[:5] == small.split("\t")[:5]


def test_rocmlirs_db_is_left_alone_if_it_cannot_be_read(winnow):
    build = Build(winnow, gpus=MI300X, configs={"fast": 1000})
    with_commas = "gfx90a,-t f32 -g 1 -m 8 -n 8 -k 8,v2:1\n"
    db = winnow.write("db.tsv", with_commas)
    done = winnow.run("tune", rocmlir_job(winnow, build, (64,)), "--out", db, status=2)
    assert "left as it is" in done.err
    assert db.read_text() == with_commas

    db.write_text("something else\n")
    winnow.run("export", "last", "--out", db)
    assert db.read_text().startswith("# arch")
