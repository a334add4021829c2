"""Workers with no GPU compile for one that has the stand-in's."""

import shutil

import pytest
from conftest import lines_of, wait_until

CONFIGS = 8

# It logs who compiles which config, and then does as the file named after that worker says.
COMPILER = """\
    #!/bin/sh
    for word; do case $word in *.cc) n=$(sed -n 's/^#define N //p' "$word");; esac; done
    if [ -n "$n" ]; then
      echo $n >> $HERE$HOME.log
      while [ -e $HERE$HOME.waits ]; do sleep 0.02; done
      [ -e $HERE$HOME.crashes ] && kill -SEGV $$
    fi
    exec clang++-22 "$@"
    """

pytestmark = pytest.mark.skipif(not shutil.which("clang++-22"), reason="needs clang")


class Farm:
    """The GPU worker has one slot, and its first compile lasts until it is released."""

    def __init__(self, winnow, cluster):
        self.winnow, self.cluster = winnow, cluster
        winnow.use_stand_in_gpus("gfx942")
        winnow.write("tools/bin/clang++", COMPILER).chmod(0o755)
        winnow.write("k.hip", f"__global__ void k() {{ static_assert(N != {CONFIGS - 1}); }}")
        self.order("gpu", "waits")
        cluster.add_worker(env={"HOME": "/gpu"})

    def order(self, worker, what):
        return self.winnow.write(f"{worker}.{what}", "")

    def add_helper(self, name, **env):
        env = {"HOME": f"/{name}", "STAND_IN_HIP_GPUS": "", **env}
        return self.cluster.add_worker(slots=2, env=env)

    def submit(self, toolchain='directory = "tools"'):
        text = f"""
            parameters.N = "range({CONFIGS})"
            [toolchain]
            {toolchain}
            [kernel]
            source = "k.hip"
            name = "k"
            grid = [1]
            block = [64]
            """
        self.winnow.run("tune", self.winnow.write("job.toml", text), "--detach")

    def compiled(self, worker):
        return [int(n) for n in lines_of(self.winnow.directory / f"{worker}.log")]

    def finish(self):
        self.order("gpu", "waits").unlink()
        counts = self.winnow.json("wait", "last")["counts"]
        assert (counts["ok"], counts["compile_error"]) == (CONFIGS - 1, 1)


@pytest.fixture
def farm(winnow, cluster):
    return Farm(winnow, cluster)


def test_a_helper_compiles_all_that_the_gpu_worker_has_no_slot_for(farm):
    farm.add_helper("cpu")
    farm.submit()
    wait_until(lambda: len(farm.compiled("cpu")) == CONFIGS - 1)
    farm.finish()
    assert sorted(farm.compiled("cpu") + farm.compiled("gpu")) == list(range(CONFIGS))
    assert "offers to compile" in farm.winnow.run("why", "last").out


@pytest.mark.parametrize("victim", ["helper", "coordinator"])
def test_compiles_in_flight_are_redone(farm, victim):
    farm.order("cpu", "waits")
    farm.submit()
    helper = farm.add_helper("cpu")
    wait_until(lambda: len(farm.compiled("cpu")) == 2)
    if victim == "helper":
        helper.kill()
    else:
        farm.cluster.coordinator.kill()
        helper.kill()
        farm.cluster.coordinator.start()
    farm.finish()
    assert len(farm.compiled("cpu")) == 2
    assert sorted(farm.compiled("gpu")) == list(range(CONFIGS))


def test_a_crash_on_a_helper_is_no_outcome(farm):
    farm.order("cpu", "crashes")
    farm.add_helper("cpu")
    farm.submit()
    wait_until(lambda: farm.compiled("cpu"))
    farm.finish()


def test_a_helper_with_another_compiler_is_not_used(farm):
    winnow = farm.winnow
    winnow.write("other/clang++-30", COMPILER + "# another build\n").chmod(0o755)
    winnow.write("same/clang++-30", COMPILER).chmod(0o755)
    farm.cluster.workers[0].stop()
    path = {name: f"{winnow.directory / name}:{winnow.env['PATH']}" for name in ["same", "other"]}
    farm.cluster.add_worker(env={"HOME": "/gpu", "PATH": path["same"]})
    odd = farm.add_helper("odd", PATH=path["other"])
    farm.submit(toolchain='environment.ROCM_PATH = "/none"')
    assert "not the same" in wait_until(lambda: odd.events("unfit"))[0]["reason"]
    farm.finish()
    assert farm.compiled("odd") == []
