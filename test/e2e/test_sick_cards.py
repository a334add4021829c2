"""GPUs that fall sick, on the stand-in HIP library."""

import json
import shutil
import time

import pytest
from conftest import ROOT, lines_of, wait_until

CARDS = ["GPU-1000000000000000", "GPU-1000000000000001"]


def gpus(winnow, count, **ailments):
    """`gpu1="faults"` gives the second GPU that ailment; see test/hip_stand_in/ailment.h."""
    winnow.use_stand_in_gpus(",".join(["gfx942"] * count))
    winnow.env["STAND_IN_HIP_WARD"] = str(winnow.directory / "ward")
    (winnow.directory / "ward").mkdir(exist_ok=True)
    for name, ailment in ailments.items():
        winnow.write(f"ward/{name[3:]}", ailment)


def kernel_job(winnow, misdeed="0", count=24, timeout="60s"):
    """The lower N is, the faster."""
    shutil.copy(ROOT / "test/hip_stand_in/salted.cu", winnow.directory)
    text = f"""
        [parameters]
        N = "range({count})"
        [kernel]
        source = "salted.cu"
        name = "salted"
        block = [64]
        grid = [1]
        timeout = {{ run = "{timeout}", verify = "{timeout}", setup = "{timeout}" }}
        arguments = [
          {{ name = "out", type = "float", size = 64, access = "output" }},
          {{ name = "in", type = "float", size = 64 }},
          {{ name = "n", type = "int", value = 64 }},
          {{ name = "ticks", type = "int", value = "50000 + 10000 * N" }},
          {{ name = "misdeed", type = "int", value = "{misdeed}" }},
          {{ name = "shared", type = "int", value = 0 }},
        ]
        [kernel.reference]
        config = {{ N = 0 }}
    """
    return winnow.write("job.toml", text)


def command_job(winnow, script, count=12):
    """The script has the case as $1 and the GPU's number as $2."""
    script = f"set -- $1 $ROCR_VISIBLE_DEVICES; echo $1 $2 >> $HERE/log; {script}"
    run = json.dumps(["sh", "-c", script, "sh", "{N}"])
    text = f'[parameters]\nN = "range({count})"\n[command]\ndevice = "hip"\nrun = {run}\n'
    return winnow.write("job.toml", text)


def failures(winnow):
    return {r["config"]["N"]: r["outcome"] for r in winnow.results() if r["outcome"] != "ok"}


def quarantined(summary):
    notes = summary.get("lost_cards", [])
    return [card for card in CARDS if any(f"{card} is quarantined" in note for note in notes)]


@pytest.mark.parametrize("ailment", ["faults 40", "hangs 40", "dead", "corrupts"])
def test_a_sick_card_is_quarantined_and_is_nobodys_outcome(winnow, ailment):
    gpus(winnow, 2, gpu1=ailment)
    job = kernel_job(winnow, timeout="3s" if "hangs" in ailment else "60s")
    summary = winnow.json("tune", job, "--no-early-stop")
    assert summary["counts"]["ok"] == 24
    assert summary["problems"][0]["winner"]["config"] == {"N": 0}
    assert quarantined(summary) == [CARDS[1]]
    for command in "status", "why":
        assert "known-good probe" in winnow.run(command, "last").out


def test_a_card_on_which_runners_do_not_start_takes_no_other_out(winnow):
    gpus(winnow, 2, gpu0="rejects")
    summary = winnow.json("tune", kernel_job(winnow))
    assert summary["counts"]["ok"] == 24
    assert [f"{CARDS[0]} has left this job" in note for note in summary["lost_cards"]] == [True]


def test_a_lone_sick_card_ends_the_job_and_its_results_are_redone(winnow):
    gpus(winnow, 1, gpu0="faults 300")
    job = kernel_job(winnow)
    failed = winnow.run("tune", job, "--no-early-stop", status=3)
    assert f"{CARDS[0]} is quarantined" in failed.err
    assert "HW Exception" in failed.err
    assert winnow.results() == []

    (winnow.directory / "ward/0").unlink()
    summary = winnow.json("tune", job, "--no-early-stop")
    assert (summary["job"], summary["counts"]["ok"]) == ("1", 24)
    whys = [winnow.run("why", "last", "--config", f"N={n}").out for n in range(24)]
    assert any("its card was found to be sick" in why for why in whys)


@pytest.mark.parametrize("cards", [1, 2])
def test_a_faulting_config_is_blamed_and_no_card(winnow, cards):
    gpus(winnow, cards)
    summary = winnow.json("sweep", kernel_job(winnow, "[0, 0, 0, 1, 0, 3, 0, 0][N]", 8), status=1)
    assert failures(winnow) == {3: "run_error", 5: "wrong_result"}
    assert "lost_cards" not in summary
    why = winnow.run("why", "last", "--config", "N=3").out
    assert ("tried on another card" in why) == (cards == 2)


def test_a_card_that_passes_its_probe_is_found_out_by_another(winnow):
    gpus(winnow, 2)
    summary = winnow.json("sweep", command_job(winnow, "[ $2 = 0 ]", 4))
    assert summary["counts"]["ok"] == 4
    assert quarantined(summary) == [CARDS[1]]
    assert "passed each time on another card" in summary["lost_cards"][0]


def test_a_flaky_case_fails_and_costs_no_card(winnow):
    gpus(winnow, 2)
    script = "[ $1 != 2 ] || [ $(grep -c '^2 ' $HERE/log) -gt 2 ]"
    summary = winnow.json("sweep", command_job(winnow, script, 4), status=1)
    assert failures(winnow) == {2: "run_error"}
    assert summary["flaky"] == 1
    assert "lost_cards" not in summary


def test_a_command_job_probes_too_and_redoes_what_the_card_had_passed(winnow):
    gpus(winnow, 2)
    sicken = "[ $(grep -c ' 1$' $HERE/log) -lt 3 ] || echo faults > $HERE/ward/1"
    script = f"sleep 0.05; {sicken}; [ ! -e $HERE/ward/$2 ]"
    summary = winnow.json("sweep", command_job(winnow, script, 20))
    assert summary["counts"]["ok"] == 20
    assert quarantined(summary) == [CARDS[1]]
    runs = [line.split() for line in lines_of(winnow.directory / "log")]
    assert {int(case) for case, gpu in runs if gpu == "0"} == set(range(20))


def test_a_card_that_is_being_reset_is_given_time(winnow):
    gpus(winnow, 1)
    ward = winnow.directory / "ward/0"
    script = f"mkdir $HERE/once && echo dead > {ward}; exit 1"
    process = winnow.start("sweep", command_job(winnow, script, 1), "--json")
    wait_until(ward.exists)
    time.sleep(0.5)
    ward.unlink()
    summary = json.loads(process.communicate()[0])
    assert summary["counts"]["run_error"] == 1
    assert "lost_cards" not in summary


def test_a_config_that_breaks_card_after_card_is_failed(winnow):
    gpus(winnow, 5)
    summary = winnow.json("sweep", kernel_job(winnow, "8 if N == 2 else 0", 6), status=1)
    assert failures(winnow) == {2: "run_error"}
    assert "running alone" in winnow.run("why", "last", "--config", "N=2").out
    assert len(summary["lost_cards"]) == 4


def test_a_quarantine_holds_for_every_job_until_the_worker_restarts(winnow, cluster):
    gpus(winnow, 2, gpu1="faults")
    worker = cluster.add_worker()
    job = command_job(winnow, "sleep 0.05; [ ! -e $HERE/ward/$2 ]", 6)
    assert quarantined(winnow.json("sweep", job)) == [CARDS[1]]
    (winnow.directory / "ward/1").unlink()
    (winnow.directory / "log").unlink()
    cluster.coordinator.restart()
    wait_until(lambda: "known-good probe" in winnow.run("workers").out)
    assert quarantined(winnow.json("sweep", job)) == [CARDS[1]]
    assert not any(line.endswith(" 1") for line in lines_of(winnow.directory / "log"))

    worker.restart()
    assert "lost_cards" not in winnow.json("sweep", job)
    assert any(line.endswith(" 1") for line in lines_of(winnow.directory / "log"))
