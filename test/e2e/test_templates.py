"""The templates in ci/: their form, and the commands in them."""

import re
import shlex
import shutil
import subprocess

import pytest
import yaml
from cluster import AS_SELF, Daemon
from conftest import BUILD, ROOT
from rocmlir import Build
from shell import shell, succeed

CI = ROOT / "ci"
# The sweep of N=3 fails.
JOB = """
    name = "small"
    [parameters]
    N = [1, 2, 3, 4]
    [command]
    run = ["sh", "-c", "echo time_ns={N}000"]
    check = ["test", "{N}", "!=", "3"]
    metric = 'time_ns=(\\S+)'
"""


def jenkins_commands(name):
    return re.findall(r"(?:sh|script:) '(.*)'", (CI / "jenkins" / name).read_text())


def github_commands(name, job):
    steps = yaml.safe_load((CI / "github" / name).read_text())["jobs"][job]["steps"]
    return [step["run"] for step in steps if "run" in step]


def manifests():
    return [
        d for path in CI.glob("kubernetes/*.yaml") for d in yaml.safe_load_all(path.read_text())
    ]


def test_the_workflows_pass_actionlint():
    tool = ROOT / ".tools/actionlint/bin/actionlint"
    if not tool.exists():
        pytest.skip("needs actionlint")
    done = subprocess.run(
        [tool, *CI.glob("github/*.yml")], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_sharded_workflow_fails_for_a_failing_case_and_still_reports(winnow):
    winnow.write("sweep.toml", JOB)
    [sweep] = github_commands("sharded-sweep.yml", "shard")
    statuses = [shell(winnow, sweep, JOB="sweep.toml", SHARD=f"{i}/4")[0] for i in range(1, 5)]
    assert sorted(statuses) == [0, 0, 0, 1]
    merge, summarise = github_commands("sharded-sweep.yml", "merge")
    assert shell(winnow, merge)[0] == 1
    succeed(winnow, summarise, GITHUB_STEP_SUMMARY="shown.md")
    assert "N=3" in (winnow.directory / "shown.md").read_text()


def test_the_nightly_runs_untuned_until_the_weekly_has_published(winnow, cluster):
    cluster.add_worker()
    winnow.write("job.toml", JOB)
    names = {"JOB": "job.toml", "DB": "mlir"}
    report = winnow.directory / "report.html"
    fetch, tuned, untuned = jenkins_commands("nightly.Jenkinsfile")
    assert shell(winnow, fetch, **names)[0] == 2
    succeed(winnow, untuned, **names)
    assert "UNTUNED" in report.read_text()

    [weekly] = github_commands("weekly.yml", "tune")
    access = cluster.issue("weekly", "--may-publish").read_text()
    succeed(winnow, weekly, ACCESS=access, RUNNER_TEMP=".", **names)
    for db in ("mlir", "mlir@1"):
        succeed(winnow, f"{fetch}\n{tuned}", JOB="job.toml", DB=db)
        assert "UNTUNED" not in report.read_text()

    winnow.write("more.toml", JOB + "[[problems]]\nM = 1")
    assert shell(winnow, fetch, JOB="more.toml", DB="mlir")[0] == 2  # So it too runs untuned.

    cluster.coordinator.stop()
    assert shell(winnow, fetch, **names)[0] == 3
    assert not report.exists()  # Or last night's would be archived as tonight's.


@pytest.mark.parametrize("name", ["weekly.Jenkinsfile", "nightly.Jenkinsfile"])
def test_a_pipeline_works_in_its_first_build_and_can_be_aborted(name):
    text = (CI / "jenkins" / name).read_text()
    used = set(re.findall(r"\$(\w+)", " ".join(jenkins_commands(name))))
    assert used - {"CHIP"} == set(re.findall(r'(\w+) = "\$\{params\.\1\}"', text))
    assert text.count("catchError(") == text.count("catchInterruptions: false")


def test_the_weekly_pipeline_tunes_and_sweeps(winnow, cluster):
    build = Build(winnow, name="build", gpus="gfx942,gfx950,gfx1201")
    build.space(["v4:64,64,8,32,32,16,8,1,1,2,0,0,1,1", "v4:32,64,8,32,32,16,8,1,1,2,0,0,1,1"])
    lines = {
        "gemm": "-t f16 -out_datatype f16 -transA false -transB false -g 1 -m 64 -n 64 -k 64",
        "conv": "convfp16 -F 1 -f NCHW -I NCHW -O NCHW -n 1 -c 8 -H 8 -W 8 -k 8 -y 1 -x 1 "
        "-p 0 -q 0 -u 1 -v 1 -l 1 -j 1 -g 1",
        "attention": "-t f16 -transQ false -transK true -transV false -transO false -g 1 "
        "-seq_len_q 64 -seq_len_k 64 -head_dim_qk 64 -head_dim_v 64",
    }
    for operation, line in lines.items():
        winnow.write(f"mlir/utils/performance/configs/tier1-{operation}-configs", line)
    shutil.copy(CI / "jenkins/weekly.toml", winnow.directory)
    cluster.add_worker(slots=2)
    names = {"JOB": "weekly.toml", "DB": "mlir", "CHIP": "gfx942", "MLIR_BUILD": str(build.path)}
    tune, fetch, conv, perf, attention = jenkins_commands("weekly.Jenkinsfile")
    succeed(winnow, f"{tune}\n{fetch}", **names)
    for db in ("mlir", "mlir-quick"):
        winnow.run("fetch", db, "--device", "gfx950", "--out", "db.tsv")
        assert (winnow.directory / "db.tsv").read_text().count("\ngfx950") == 3

    # A small part of each, since they have up to 725,760 cases.
    succeed(
        winnow, f"{conv} --shard 1/9000\n{perf} --shard 1/60000\n{attention} --samples 5", **names
    )
    assert len(list(winnow.directory.glob("*-gfx942.xml"))) == 3


def check_schema(models, value, kind, place):
    """The client's models are generated from the API's schema. They check only required fields."""
    if listed := re.fullmatch(r"list\[(\w+)\]", kind):
        assert isinstance(value, list), place
        return [check_schema(models, item, listed[1], place) for item in value]
    if mapped := re.fullmatch(r"dict\(str, (\w+)\)", kind):
        return {k: check_schema(models, v, mapped[1], f"{place}.{k}") for k, v in value.items()}
    if kind in ("str", "int", "bool", "object"):
        assert kind in ("object", type(value).__name__), place
        return value
    model = getattr(models, kind)
    names = {key: name for name, key in model.attribute_map.items()}
    assert set(value) <= set(names), place
    return model(
        **{
            names[key]: check_schema(
                models, item, model.openapi_types[names[key]], f"{place}.{key}"
            )
            for key, item in value.items()
        }
    )


def test_the_manifests_fit_their_schema():
    models = pytest.importorskip("kubernetes.client.models")
    for manifest in manifests():
        check_schema(models, manifest, "V1" + manifest["kind"], manifest["kind"])
    with pytest.raises(AssertionError, match="Service.spec"):
        check_schema(models, {"spec": {"port": 1}}, "V1Service", "Service")


def test_the_units_pass_systemds_check(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd")
    for unit in CI.glob("systemd/*.service"):
        copy = tmp_path / unit.name
        copy.write_text(unit.read_text().replace("ExecStart=winnow", f"ExecStart={BUILD}/winnow"))
        command = ["systemd-analyze", "verify", "--man=no", copy]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        assert unit.name not in done.stderr


def kubernetes_commands():
    pods = [m["spec"]["template"]["spec"] for m in manifests() if "template" in m["spec"]]
    return {pod["containers"][0]["name"]: pod["containers"][0]["command"] for pod in pods}


def systemd_commands():
    lines = [
        re.search("ExecStart=(.*)", unit.read_text())[1] for unit in CI.glob("systemd/*.service")
    ]
    return {line.split()[1]: shlex.split(line.replace("$WINNOW_FLAGS", "")) for line in lines}


@pytest.mark.parametrize("commands", [kubernetes_commands, systemd_commands])
def test_the_services_commands_make_a_cluster(winnow, commands):
    def start(name, ready, *flags):
        here = {"0.0.0.0:7468": "127.0.0.1:0", "winnow:7468": "127.0.0.1", "$(CORES)": "1"}
        words = [here.get(word, word.lstrip("/")) for word in commands()[name][1:]]
        return words, Daemon(winnow, name, [*words, *flags], ready).start()

    words, coordinator = start("coordinator", "serving")
    store = winnow.directory / words[words.index("--store") + 1]
    (winnow.directory / "etc/winnow").mkdir(parents=True)
    shutil.copy(store / "access/worker.json", winnow.directory / "etc/winnow")
    _, worker = start("worker", "connected", *AS_SELF)
    winnow.write("job.toml", JOB)
    assert winnow.json("tune", "job.toml", "--store", store)["problems"][0]["winner"]["verified"]
    assert len(winnow.json("workers", "--store", store)["workers"]) == 1
    assert (worker.stop(), coordinator.stop()) == (0, 0)
