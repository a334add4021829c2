"""Real Triton compiles for AMD chips, whose code the stand-in HIP runtime loads."""

import json
import os
import shutil
import subprocess
import textwrap

import pytest
from conftest import ROOT, lines_of

PYTHON = ROOT / ".tools/triton/bin/python3"
needs_triton = pytest.mark.skipif(not PYTHON.exists(), reason="needs Triton")

# The stand-in computes this kernel from its arguments, for as many elements as it has threads. It
# takes `ticks` nanoseconds, and with a `misdeed` of 3 gets one element wrong.
SALTED = """\
    import triton
    import triton.language as tl

    {decorators}
    @triton.jit(do_not_specialize=["ticks", "misdeed"])
    def salted(out, x, one, n, ticks, misdeed, BLOCK: tl.constexpr, EVEN: tl.constexpr = False):
        tl.static_assert(BLOCK != 32, "too narrow")
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(out + at, 2 * tl.load(x + at * one), mask=EVEN | (at < n))
    """
JOB = """\
    {top}
    [[problems]]
    n = 1024
    [triton]
    source = "k.py"
    name = "salted"
    grid = ["ceil(n / 64)"]
    arguments = [
      {{ name = "x", type = "float32", size = "n" }},
      {{ name = "out", type = "float32", size = "n", access = "output" }},
      {{ name = "one", value = 1 }},
      {arguments}
    ]
    {rest}
    """
SPACE = "parameters = { BLOCK = [64], ticks = [30000, 20000], misdeed = [0] }"

# A GPU as far as Triton asks before it compiles.
PRETEND = """\
import sys, types, triton
from triton.backends.compiler import GPUTarget
class Driver:
    def get_current_target(self): return GPUTarget("hip", "gfx942", 64)
    def get_current_device(self): return 0
    def get_current_stream(self, device): return 0
triton.runtime.driver.set_active(Driver())
sys.modules["torch"] = types.ModuleType("torch")
"""


@pytest.fixture
def triton(winnow):
    winnow.use_stand_in_gpus("gfx942:sramecc+:xnack-")
    winnow.env["WINNOW_PYTHON"] = str(PYTHON)
    winnow.env["HOME"] = str(winnow.directory / "home")
    return winnow


def write(winnow, top=SPACE, arguments="", rest="", decorators=""):
    winnow.write("k.py", textwrap.dedent(SALTED).format(decorators=decorators))
    text = textwrap.dedent(JOB).format(top=top, arguments=arguments, rest=rest)
    return winnow.write("job.toml", text)


def python(winnow, script):
    environment = {**os.environ, "TRITON_CACHE_DIR": "cache", "TRITON_DISABLE_LINE_INFO": "1"}
    command = [PYTHON, "-B", "-c", PRETEND + textwrap.dedent(script)]
    return subprocess.check_output(command, cwd=winnow.directory, env=environment, text=True)


def code_objects(winnow):
    entries = [path.read_bytes() for path in winnow.directory.glob(".winnow/**/code/*")]
    return [entry for entry in entries if b"ELF" in entry and b"winnow_instrument" not in entry]


def outcomes(winnow, *names):
    return {tuple(r["config"][name] for name in names): r["outcome"] for r in winnow.results()}


def test_without_triton_it_says_what_to_install(triton):
    triton.env["WINNOW_PYTHON"] = "/usr/bin/python3"
    job = write(triton)
    assert triton.run("space", job, "--count").out == "2\n"
    error = triton.run("tune", job, status=3).err
    assert "No module named 'triton'" in error and "pip install triton" in error
    triton.env["WINNOW_PYTHON"] = "no-such-python"
    assert "no-such-python: No such file" in triton.run("tune", job, status=3).err


@pytest.mark.parametrize(
    "change, message",
    [
        ({"arguments": '{ name = "n", type = "int", value = 3 }'}, "takes a scalar's type"),
        ({"arguments": '{ name = "x", value = 3 }'}, "'x' is given twice"),
        ({"arguments": '{ name = "m", value = "BLOK" }'}, "BLOCK"),
        ({"rest": "block = [64]"}, "triton.block"),
        ({"rest": 'configs = "autotune"'}, "has parameters too"),
        ({"rest": 'files = ["gone.py"]'}, "gone.py is not a file"),
        ({"rest": 'reference = { name = "other" }'}, "'grid' is missing"),
        ({"rest": "reference = { config = { BLOCK = 64 } }"}, "'ticks' is missing"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(triton, change, message):
    error = triton.run("space", write(triton, **change), status=2).err
    assert message in error and "job.toml:" in error


@needs_triton
@pytest.mark.parametrize("example", ["matmul", "softmax"])
@pytest.mark.parametrize("arch", ["gfx942", "gfx950", "gfx1201"])
def test_the_examples_compile(triton, example, arch):
    shutil.copytree(ROOT / f"examples/triton-{example}", triton.directory, dirs_exist_ok=True)
    job = triton.directory / "job.toml"
    assert int(triton.run("space", job, "--count").out) >= 8 * 500
    # The stand-in computes neither, so there is nothing to compare.
    text = job.read_text().partition("[triton.reference]")[0]
    job.write_text('cases = "cases.csv"\n' + text)
    if example == "matmul":
        triton.write("shapes.csv", "M,N,K\n256,256,128\n")
        triton.write(
            "cases.csv", "BLOCK_M,BLOCK_N,BLOCK_K,GROUP_M,num_warps,num_stages\n64,64,32,8,4,2"
        )
    else:
        triton.write("shapes.csv", "M,N\n64,512\n")
        triton.write("cases.csv", "ROWS,BLOCK,STAGES,UNROLL,num_warps\n4,256,2,2,4")
    triton.env["STAND_IN_HIP_GPUS"] = arch
    assert triton.json("tune", job)["counts"]["ok"] == 1
    [code] = code_objects(triton)
    assert f"amdgcn-amd-amdhsa--{arch}".encode() in code


@needs_triton
def test_the_fastest_right_config_wins_and_triton_keeps_no_cache(triton):
    space = "parameters = { BLOCK = [64, 32, 48], ticks = [30000, 20000], misdeed = [0, 3] }"
    job = write(
        triton,
        top=space + '\nconstraints = ["BLOCK == 64 or (ticks, misdeed) == (30000, 0)"]',
        rest="reference.config = { BLOCK = 64, ticks = 5000, misdeed = 0 }",
    )
    triton.run("sweep", job, status=1)
    assert outcomes(triton, "BLOCK", "ticks", "misdeed") == {
        (64, 30000, 0): "ok",
        (64, 20000, 0): "ok",
        (64, 30000, 3): "wrong_result",
        (64, 20000, 3): "wrong_result",
        (32, 30000, 0): "inapplicable",
        (48, 30000, 0): "compile_error",
    }
    winner = triton.json("tune", job)["problems"][0]["winner"]
    assert winner["config"] == {"BLOCK": 64, "ticks": 20000, "misdeed": 0} and winner["verified"]
    assert winner["time_ns"] == pytest.approx(20000, rel=0.05)
    [refused] = [r for r in triton.results() if r["outcome"] == "compile_error"]
    assert "must be a power of 2" in refused["failure"]["message"]
    again = subprocess.run(
        refused["failure"]["reproduce"],
        shell=True,
        cwd=triton.directory,
        env={"PATH": str(PYTHON.parent), "TRITON_CACHE_DIR": "cache"},
        capture_output=True,
    )
    assert b"must be a power of 2" in again.stderr
    assert not (triton.directory / "home/.triton").exists()
    assert not list(triton.directory.rglob("__pycache__"))


@needs_triton
def test_a_bench_times_and_verifies_the_default_and_the_published_config(triton):
    reference = "reference.config = { BLOCK = 64, ticks = 5000, misdeed = 0 }"
    job = write(triton, rest=reference)
    triton.run("tune", job, "--publish", "salted")
    cells = triton.json("bench", job, "--db", "salted")["problems"][0]["contenders"]
    assert cells["untuned"]["time_ns"] == pytest.approx(30000, rel=0.05)
    assert cells["tuned"]["time_ns"] == pytest.approx(20000, rel=0.05)
    assert cells["untuned"]["verified"] and cells["tuned"]["verified"]
    write(triton, rest=reference + "\n[bench]\ndefault = { ticks = 30000, misdeed = 3 }")
    assert "wrong_result" in triton.run("bench", job, "--db", "salted", status=1).out


@needs_triton
def test_the_code_is_a_launchs_own_and_problems_share_it(triton):
    job = write(
        triton,
        top="parameters = { BLOCK = [64], ticks = [9000, 8000], misdeed = 0, waves_per_eu = 2 }\n"
        "problems = [{ n = 1024 }, { n = 2048 }, { n = 1000 }, { n = 1001 }]",
        decorators='@triton.heuristics({"EVEN": lambda a: a["n"] % a["BLOCK"] == 0})',
    )
    job.write_text(job.read_text().replace("[[problems]]\nn = 1024\n", ""))
    assert triton.json("tune", job)["counts"]["ok"] == 8
    python(
        triton,
        """
        import k
        for n in (1024, 1000):
            x = triton.MockTensor("float32")
            kernel = k.salted.warmup(x, x, 1, n, 5, 0, BLOCK=64, waves_per_eu=2, grid=(1,))
            open(f"{n}.hsaco", "wb").write(kernel.asm["hsaco"])
        """,
    )
    expected = [(triton.directory / f"{n}.hsaco").read_bytes() for n in (1024, 1000)]
    found = [[image in code for image in expected] for code in code_objects(triton)]
    assert sorted(found) == [[False, True], [True, False]]


@needs_triton
def test_what_the_chip_lacks_is_inapplicable(triton):
    triton.write(
        "k.py",
        """\
        import triton, triton.language as tl
        @triton.jit
        def k(x, bias, SIDE: tl.constexpr, TYPE: tl.constexpr):
            tl.static_assert(bias is None and TYPE == tl.float32)
            at = tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :]
            tile = tl.load(x + at).to(TYPE)
            tl.store(x + at, tl.dot(tile, tile))
        """,
    )
    job = """
        constraints = ["(SIDE, num_warps) in [(16, 1), (16, 32), (256, 16)]"]
        parameters = { SIDE = [16, 256], num_warps = [1, 16, 32], maxnreg = [128] }
        [triton]
        source = "k.py"
        name = "k"
        grid = ["compute_units"]
        arguments = [
          { name = "x", type = "float32", size = 65536, access = "scratch" },
          { name = "bias", value = "None" },
          { name = "TYPE", value = "tl.float32" },
        ]
        """
    triton.run("tune", triton.write("job.toml", job))
    messages = {
        r["config"]["num_warps"]: r.get("failure", {}).get("message") for r in triton.results()
    }
    assert outcomes(triton, "num_warps") == {
        (1,): "ok",
        (16,): "inapplicable",
        (32,): "inapplicable",
    }
    assert "shared memory, and the chip has 65536" in messages[16]
    assert "2048 threads" in messages[32]


AUTOTUNE = """\
def configs():
    stages = 2 if triton.runtime.driver.active.get_current_target().backend == "hip" else 4
    values = [{"BLOCK": 64, "ticks": t} for t in (30000, 20000, 10000, 30000)]
    values[1]["EVEN"] = True
    return [triton.Config(v, num_warps=2, num_stages=stages) for v in values]

def prune(configs, arguments, **_):
    return [c for c in configs if c.kwargs["ticks"] > 10 * arguments["n"]]

@triton.autotune(configs(), key=["n"], prune_configs_by={"early_config_prune": prune})"""


@needs_triton
def test_an_autotuners_configs_are_the_space_and_its_program_loads_the_winner(triton):
    job = write(
        triton,
        top='constraints = ["ticks < 50000"]',
        arguments='{ name = "misdeed", value = 0 }',
        rest='configs = "autotune"',
        decorators=AUTOTUNE,
    )
    listed = [json.loads(line) for line in triton.run("space", job).out.splitlines()]
    rest = {"BLOCK": 64, "num_warps": 2, "num_ctas": 1, "num_stages": 2}
    assert listed == [{"ticks": t, "EVEN": t == 20000, **rest} for t in (30000, 20000, 10000)]
    triton.run("tune", job, "--out", "tuned.py")
    assert outcomes(triton, "ticks") == {(30000,): "ok", (20000,): "ok", (10000,): "inapplicable"}
    printed = python(
        triton,
        """
        import k, tuned
        k.salted.run = lambda *a, **kw: print("autotuned")
        k.salted.fn.run = lambda *a, **kw: print(kw["ticks"], kw["num_warps"])
        for n in (1024, 512):
            tuned.apply(k.salted)[(1,)](None, None, 1, n, misdeed=0)
        print(tuned.config(n=512, nearest=True)["ticks"])
        Driver.get_current_target = lambda self: GPUTarget("hip", "gfx950", 64)
        Driver.get_current_device = lambda self: 1
        try:
            tuned.config(n=1024)
        except tuned.NotTuned:
            print("not on this chip")
        """,
    )
    assert printed.splitlines() == ["20000 2", "autotuned", "20000", "not on this chip"]

    triton.env["STAND_IN_HIP_GPUS"] = ""
    assert "name one with --arch" in triton.run("space", job, status=2).err


@needs_triton
@pytest.mark.parametrize("factor, status", [(2, 0), (3, 1)])
def test_a_python_function_is_the_reference(triton, factor, status):
    triton.write("truth.py", f"def truth(x, out, n):\n    out[:n] = {factor} * x\n")
    job = write(triton, rest='reference = { source = "truth.py", function = "truth" }')
    counts = triton.json("sweep", job, status=status)["counts"]
    assert counts["wrong_result" if status else "ok"] == 2


@needs_triton
def test_local_modules_travel_and_a_change_in_one_is_noticed(triton):
    job = write(triton)
    triton.write("kit/__init__.py", "")
    triton.write("kit/sizes.py", "import triton.language as tl\nSCALE = tl.constexpr(2)\n")
    triton.write("kit/ops/__init__.py", "")
    triton.write("kit/ops/near.py", "from kit import (\n  sizes,  # all\n)\n")
    source = (triton.directory / "k.py").read_text().replace("2 *", "near.sizes.SCALE *")
    triton.write("kit/ops/k.py", "from . import near\n" + source)
    job.write_text(job.read_text().replace("k.py", "kit/ops/k.py"))
    assert triton.json("tune", job)["counts"]["ok"] == 2
    assert triton.json("tune", job, "--name", "again")["reused"] == 2
    triton.write("kit/sizes.py", "import triton.language as tl\nSCALE = tl.constexpr(3)\n")
    assert triton.json("tune", job)["reused"] == 0


@needs_triton
def test_a_change_in_an_installed_module_is_noticed_and_a_local_one_comes_first(triton):
    job = write(triton)
    path = triton.directory / "k.py"
    path.write_text("import sizes\n" + path.read_text().replace("2 *", "sizes.SCALE *"))
    triton.env["PYTHONPATH"] = str(triton.directory / "installed")
    for count, name in enumerate(["installed/sizes.py", "installed/sizes.py", "sizes.py"], 1):
        triton.write(name, f"import triton.language as tl\nSCALE = tl.constexpr({count + 2})\n")
        assert triton.json("tune", job)["reused"] == 0


@needs_triton
def test_a_change_in_a_package_that_only_the_reference_imports_is_noticed(triton):
    triton.write("truth.py", "def truth(x, out):\n    import kit\n    out[:] = kit.SCALE * x\n")
    triton.write("installed/kit/__init__.py", "from scales import SCALE\n")
    triton.env["PYTHONPATH"] = str(triton.directory / "installed")
    job = write(triton, rest='reference = { source = "truth.py", function = "truth" }')

    def environment(scale):
        triton.write("installed/scales.py", f"SCALE = {scale}\n")
        triton.run("tune", job, "--out", "db.json")
        return json.loads((triton.directory / "db.json").read_text())["problems"][0]["environment"]

    assert environment("2") != environment("2.0")


@needs_triton
def test_an_export_compares_every_variable_and_goes_above_heuristics(triton):
    job = write(
        triton,
        decorators='@triton.heuristics({"EVEN": lambda a: a["n"] % 64 == 0})\n'
        '@triton.autotune([triton.Config({"BLOCK": b}) for b in (64, 128)], key=["n"])',
    )
    job.write_text(job.read_text().replace("n = 1024", "n = 1024\nrows = 8"))
    triton.run("tune", job, "--out", "tuned.py")
    printed = python(
        triton,
        """
        import k, tuned
        k.salted.fn.run = lambda *a, **kw: print("autotuned")
        k.salted.fn.fn.run = lambda *a, **kw: print(kw["ticks"], kw["EVEN"])
        for rule in (lambda a: a["n"] // 128, lambda a: 9, None):
            tuned.apply(rows=rule)(k.salted)[(1,)](None, None, 1, 1024)
        try:
            tuned.apply(k.salted)
        except TypeError as error:
            print(error)
        triton.knobs.runtime.interpret = True
        tuned.apply(triton.jit(k.salted.fn.fn.fn), rows=None)
        """,
    ).splitlines()
    assert printed[:3] == ["20000 True", "autotuned", "20000 True"]
    assert "rows is no argument" in printed[3]


@needs_triton
@pytest.mark.parametrize(
    "file, old, new, message",
    [
        ("job.toml", "misdeed = [0]", "misdeed = [0], num_warp = [4]", "no argument 'num_warp'"),
        ("job.toml", ", misdeed = [0]", "", "salted needs misdeed"),
        ("job.toml", "ceil(n / 64)", "triton.cdiv(n, 64)", "write ceil(a / b)"),
        ("job.toml", '"salted"', '"salty"', "its kernels are: salted"),
        ("k.py", "import triton\n", "import triton\n1 / 0\n", "k.py:2: ZeroDivisionError"),
        ("k.py", "(at < n))\n", "(at < n))\nsalted[(1,)](*[0] * 7)\n", "__main__"),
    ],
)
def test_a_job_that_does_not_fit_its_kernel_is_bad_input(triton, file, old, new, message):
    job = write(triton)
    path = triton.directory / file
    path.write_text(path.read_text().replace(old, new))
    assert message in triton.run("tune", job, status=2).err


@needs_triton
def test_a_compile_that_crashes_or_hangs_costs_only_its_config(triton):
    mishap = """\
import os
def signal(block):
    if block > 64:
        os.kill(os.getpid(), 6 if block == 128 else 19)
signal.__triton_builtin__ = True
@triton.constexpr_function
def befall(block):
    signal(block)
"""
    job = write(
        triton,
        top="parameters = { BLOCK = [128, 256, 64], ticks = [9000], misdeed = [0] }",
        rest='timeout = { compile = "8s" }',
        decorators=mishap,
    )
    path = triton.directory / "k.py"
    path.write_text(path.read_text().replace("    at = ", "    befall(BLOCK)\n    at = "))
    triton.run("tune", job)
    assert outcomes(triton, "BLOCK") == {(128,): "compile_error", (256,): "timeout", (64,): "ok"}


@needs_triton
def test_the_timer_flushes_instructions_with_no_other_compiler(triton):
    triton.env["STAND_IN_HIP_LOG"] = str(log := triton.directory / "log")
    triton.run("tune", write(triton, rest="flush_instruction_cache = true"))
    assert any("flush instructions" in line for line in lines_of(log))


@needs_triton
def test_a_worker_with_no_gpu_compiles_for_one_that_has(triton, cluster):
    # The GPU worker's one slot is held until the other worker has compiled something.
    log = triton.write("shared/log", "")
    log.chmod(0o666)
    relay = f"""\
import os, time
def note(_):
    open({str(log)!r}, "a").write(os.environ["HOME"] + "\\n")
    while "/helper" not in open({str(log)!r}).read():
        time.sleep(0.05)
note.__triton_builtin__ = True
@triton.constexpr_function
def report(block):
    note(block)
"""
    space = "parameters = { BLOCK = [64, 128, 256, 512], ticks = [9000], misdeed = [0] }"
    job = write(triton, top=space, decorators=relay)
    path = triton.directory / "k.py"
    path.write_text(path.read_text().replace("    at = ", "    report(BLOCK)\n    at = "))
    cluster.add_worker(env={"HOME": "/gpu"})
    cluster.add_worker(env={"HOME": "/helper", "STAND_IN_HIP_GPUS": ""})
    assert triton.json("tune", job)["counts"]["ok"] == 4
    assert "/helper" in lines_of(log) and len(lines_of(log)) == 4
