"""The commands that describe a machine."""

from frame import Bench, case, expect


@case("`arch`", covers=["arch"])
def arch(bench: Bench, _: int) -> None:
    expect("wave size", bench.time("arch", "gfx1201", "--json").json()["wave_size"], 32)
