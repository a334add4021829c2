"""`--out` onto a tuning DB that is already there."""

import shutil

from frame import Bench, count_in, expect

from cases.published import db_case, two_versions


@db_case("`export` one winner into a JSON DB")
def update_json(bench: Bench, rows: int) -> None:
    db = bench.here / "db.json"
    shutil.copy(bench.input(two_versions, rows) / "0.json", db)
    bench.run("tune", bench.write("job.toml", 'parameters.N = [1]\ncommand.run = ["true"]'))
    bench.time("export", "last", "--out", db)
    expect("rows", count_in(db, '"winner"'), rows + 1)
