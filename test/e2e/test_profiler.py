"""Finalists run once more under the job's profiler."""

import pytest

KERNEL = """
    #include <cstdio>
    #include <cstdlib>
    extern "C" void copy(float* out, const float* in) {
      for (int i = 0; i < 4; ++i) out[i] = in[i];
      if (const char* trace = std::getenv("TRACE")) {
        std::FILE* file = std::fopen(trace, "a");
        std::fprintf(file, "%d %.3f\\n", TILE, in[1]);
        std::fclose(file);
      }
    }
"""

TRACER = """'sh', '-c', 'mkdir run; echo started; TRACE=run/trace "$@"', 'tracer'"""


def job(winnow, profiler="", given="fill = 'sine', scale = 2"):
    winnow.write("copy.cc", KERNEL)
    return winnow.write(
        "job.toml",
        f"""
        parameters = {{ TILE = [1, 2] }}
        [kernel]
        language = "host"
        source = "copy.cc"
        name = "copy"
        arguments = [
          {{ name = "out", type = "float", size = 4, access = "output" }},
          {{ name = "in", type = "float", size = 4, {given} }},
        ]
        reference = {{ config = {{ TILE = 1 }} }}
        {profiler}
        """,
    )


def profiles(winnow):
    lines = winnow.run("artifacts", "last").out.splitlines()
    return {line.split("\t")[1]: winnow.directory / line.split("\t")[0] for line in lines}


def test_a_finalist_s_profile_is_kept_and_only_its_own_launches_are_in_it(winnow):
    summary = winnow.json(
        "tune", job(winnow, f"profiler = {{ command = [{TRACER}], launches = 3 }}")
    )
    tile = summary["problems"][0]["winner"]["config"]["TILE"]
    directory = profiles(winnow)[f"TILE={tile}"]
    assert (directory / "run/trace").read_text() == f"{tile} 1.683\n" * 3
    log = (directory / "winnow-profiler.log").read_text()
    assert log == "started\nwinnow: sh exited with status 0\n"


@pytest.mark.parametrize(
    "script, ending",
    [("echo no counters; exit 4", "exited with status 4"), ("sleep 60", "timed out")],
)
def test_a_profiler_that_fails_costs_no_winner_and_its_log_says_so(winnow, script, ending):
    setting = f"profiler = {{ command = ['sh', '-c', '{script}'], timeout = '2s' }}"
    assert winnow.json("tune", job(winnow, setting))["problems"][0]["winner"]["verified"]
    logs = [(path / "winnow-profiler.log").read_text() for path in profiles(winnow).values()]
    assert logs and all(log.endswith(f"sh {ending}\n") for log in logs)


def test_a_missing_profiler_is_found_before_any_tuning(winnow):
    run = winnow.run("tune", job(winnow, "profiler = ['no-such-profiler', '--']"), status=3)
    assert "the profiler no-such-profiler is not on this machine" in run.err
    assert winnow.results() == []


@pytest.mark.parametrize(
    "setting, given, complaint",
    [
        ("profiler = 'rocprofv3 --kernel-trace'", "fill = 1", "list the words"),
        ("profiler = { command = ['perf'], launches = 0 }", "fill = 1", "from 1 to"),
        ("rotating_bytes = '1MiB'\nrotating_buffers = 2", "fill = 1", "give either"),
        ("", "scale = 2", 'it needs fill = "normal" or "sine"'),
        ("", "fill = 'normal', low = 2", 'it needs fill = "random"'),
    ],
)
def test_a_mistaken_setting_is_named(winnow, setting, given, complaint):
    run = winnow.run("tune", job(winnow, setting, given), status=2)
    assert "job.toml:" in run.err and complaint in run.err
