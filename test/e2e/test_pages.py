"""Reports and the dashboard in real Chromium."""

import json
import math

import browser as chromium
import pytest
from conftest import wait_until
from perf_files import compared, write
from rocmlir import Build
from test_bench import VENDOR, publish, write_job
from test_dashboard import address_of, token_in
from test_rocmlir_driver import job as rocmlir_job
from test_sick_cards import gpus, kernel_job
from test_sweep import shell_job

HOSTILE = """x'"></title></pre></svg><img src=x onerror=window.hit=1><script>hit=1</script>&lt;"""


@pytest.fixture(scope="module")
def browser():
    if not chromium.installed():
        pytest.skip("chromium and chromedriver are not on PATH")
    started = chromium.Browser()
    yield started
    started.driver.quit()


def assert_inert(browser, origin):
    """Nothing of the page's text became markup, and it asked nobody else for anything."""
    found = "return [window.hit, document.querySelectorAll('img, body script, [onerror]').length]"
    assert browser.run(found) == [None, 0]
    assert browser.complaints() == []
    requests = browser.requests()
    assert requests and all(url.startswith(origin) for url in requests)
    return requests


def report(winnow, browser, *arguments):
    winnow.run("report", *(arguments or ["last"]), "--out", "page.html")
    browser.open(winnow.directory / "page.html")
    return (winnow.directory / "page.html").as_uri()


def replay(winnow, times, names):
    """`times` has milliseconds, or the name of a failure, for each config."""
    cache = {}
    for config, time in times.items():
        timed = {} if isinstance(time, str) else {"times": [time] * 8}
        cache[",".join(map(str, config))] = {
            **dict(zip(names, config, strict=True)),
            "time": time,
            **timed,
        }
    recording = {"device_name": "made-up", "kernel_name": "k", "tune_params_keys": names}
    winnow.run("replay", winnow.write("cache.json", json.dumps({**recording, "cache": cache})))


def hostile_sweep(winnow):
    winnow.write("noise", f"error: {HOSTILE}\nline two \x1b[31m\u202e\n")
    job = shell_job(winnow, 'test "$1" = fine || { cat $HERE/noise; exit 3; }', ["fine", HOSTILE])
    winnow.run("sweep", job, "--name", HOSTILE, status=1)


def test_a_tunes_page_shows_what_matters_and_sorts_by_value(winnow, browser):
    times = {(a, b): 0.1 * 3**b * (1 + a / 100) for a in range(5) for b in range(4)}
    times[4, 3] = "RuntimeFailedConfig"
    replay(winnow, times, ["WEAK", "STRONG"])
    page = report(winnow, browser)

    tiles = browser.tiles()
    assert (tiles["Configs"], tiles["Failed"], tiles["Within 10% of the best"]) == ("20", "1", "5")
    assert browser.column("Winners", "Config") == ["WEAK=0 STRONG=0"]
    effects = browser.section("Effect of each parameter").text
    assert effects.index("STRONG") < effects.index("WEAK")
    assert "STRONG100%" in browser.section("Times and outcomes").get_attribute("textContent")
    bars = (
        "return Array.from(document.querySelectorAll('rect title'), (t) => parseInt(t.textContent))"
    )
    assert sum(browser.run(bars)) == 19
    assert "run_error" in browser.section("Failures by cause").text

    browser.press("Configs", "Time")
    ascending = browser.column("Configs", "Time")
    assert (ascending[0], ascending[-2:]) == ("100.0 us", ["2.781 ms", ""])
    browser.press("Configs", "Time")
    assert browser.column("Configs", "Time") == [*ascending[-2::-1], ""]
    browser.filter("Configs", "RUN_error")
    assert [(row["WEAK"], row["STRONG"]) for row in browser.rows("Configs")] == [("4", "3")]
    assert_inert(browser, page)

    colours = "const s = getComputedStyle(document.body); return [s.color, s.backgroundColor]"
    light = browser.run(colours)
    browser.emulate("dark")
    assert set(browser.run(colours)).isdisjoint(light)
    browser.emulate("light")


def test_hostile_text_in_a_sweep_stays_text(winnow, browser):
    hostile_sweep(winnow)
    page = report(winnow, browser)
    assert browser.driver.title == browser.text("main h1") == HOSTILE
    assert browser.text("pre") == f"error: {HOSTILE}\nline two \\x1b[31m\\xe2\\x80\\xae\n"
    assert browser.column("Cases", "N") == [HOSTILE, "fine"]
    assert "1 of 1" in browser.section("Effect of each parameter").text
    assert_inert(browser, page)


def test_a_perf_config_is_split_into_its_fields(winnow, browser):
    build = Build(winnow, "R")
    build.space({f"v3:{m},8,{k}": 1000 * k + m for m in (32, 64) for k in (200, 400, 800)})
    winnow.run("tune", rocmlir_job(winnow, build), "--out", "page.html")
    browser.open(winnow.directory / "page.html")
    titles = "return Array.from(document.querySelectorAll('.packed b'), (b) => b.textContent)"
    assert browser.run(titles) == ["v3: field 3", "v3: field 1"]
    assert len(set(browser.column("Configs", "perf_config"))) == 6


def test_the_policy_stops_markup_that_got_in_anyway(winnow, browser):
    winnow.run("sweep", shell_job(winnow, "true", [1]))
    text = winnow.run("report", "last", "--out", "-").out
    browser.open(winnow.write("page.html", text.replace("<main>", "<main>" + HOSTILE)))
    assert browser.run("return [window.hit, document.images.length]") == [None, 1]
    assert any("Content Security Policy" in line for line in browser.complaints())


def test_ten_thousand_rows_are_paged_sorted_and_filtered(winnow, browser):
    rows = [compared("CK", 1.0 + n * 7 % 10_000, 100.0, 200.0, M=n) for n in range(10_000)]
    rows[5] = compared("CK", math.nan, 100.0, 200.0, config=HOSTILE, M=5, DataType=HOSTILE)
    winnow.run("report", "--csv", write(winnow.directory / "perf.csv", rows))
    page = winnow.directory / "gfx942_MLIR_vs_CK.html"
    browser.open(page)

    assert browser.column("Details", "M") == [str(n) for n in range(100)]
    assert browser.rows("Details")[5]["PerfConfig"] == HOSTILE
    browser.press("Details", "MLIR TFlops")
    browser.press("Details", "MLIR TFlops")
    assert browser.column("Details", "MLIR TFlops")[:2] == ["10000.00", "9999.00"]
    browser.press("Details", "Next")
    assert browser.column("Details", "MLIR TFlops")[0] == "9900.00"
    assert browser.text(".tools span") == "101–200 of 10,000"
    browser.filter("Details", "onerror")
    assert browser.column("Details", "M") == ["5"]
    browser.press("Summary", "Problems")
    assert browser.column("Summary", "DataType") == [HOSTILE, "f16", "All"]
    assert_inert(browser, page.as_uri())


def test_a_page_shows_every_row_where_scripts_and_styles_are_blocked(winnow, browser):
    """As Jenkins serves published reports."""
    rows = [compared("CK", 50.0, 100.0, 200.0, M=n) for n in range(150)]
    winnow.run("report", "--csv", write(winnow.directory / "perf.csv", rows))
    text = (winnow.directory / "gfx942_MLIR_vs_CK.html").read_text()
    policy = "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'\">"
    browser.open(winnow.write("page.html", text.replace("<title>", policy + "<title>", 1)))
    details = browser.section("Details").get_attribute("innerText")
    assert details.count("0.50 ▼▼") == details.count("2.00 ▲▲") == 150


def sign_in(browser, cluster, access):
    origin = f"https://{address_of(cluster)}/"
    browser.open(origin)
    assert browser.text() == ""
    browser.find("#access").send_keys(str(access))
    wait_until(browser.tiles)
    return origin


def test_the_dashboard_follows_a_cluster_until_its_token_is_revoked(winnow, cluster, browser):
    cluster.add_worker("--name", "<img src=x onerror=hit=1>")
    hostile_sweep(winnow)
    winnow.run("sweep", shell_job(winnow, "sleep 0.2", "range(5000)"), "--name", "slow", "--detach")
    access = cluster.issue("viewer", "--role", "reader")
    origin = sign_in(browser, cluster, access)

    wait_until(lambda: [eta for eta in browser.column("Running", "ETA") if eta[0].isdigit()])
    (running,) = browser.rows("Running")
    assert running["Name"] == "slow" and running["Done"].endswith(" of 5,000")
    assert [(row["Job"], row["run_error"]) for row in browser.rows("Failures")] == [("1", "1")]
    wait_until(lambda: "Utilisation" in browser.text("figcaption"))

    browser.run("document.querySelector('a[href=\"#job/1\"]').click()")
    wait_until(lambda: browser.text("main h1") == HOSTILE)
    assert HOSTILE in browser.text("pre")
    browser.find("a[href='#workers']").click()
    cards = wait_until(lambda: browser.rows("Workers and their devices"))
    assert {card["Worker"] for card in cards} == {"<img src=x onerror=hit=1>"}
    requests = assert_inert(browser, origin)
    assert token_in(access) not in " ".join([*requests, browser.driver.page_source])
    assert browser.driver.get_cookies() == []

    winnow.run("token", "revoke", "viewer", "--store", cluster.store)
    wait_until(lambda: "has revoked it" in browser.text("#refusal"))
    assert browser.text() == "" and browser.run("return sessionStorage.length") == 0


def test_the_dashboard_shows_quarantines_versions_and_a_lost_coordinator(winnow, cluster, browser):
    gpus(winnow, 2, gpu1="faults")
    cluster.add_worker()
    for _ in range(2):
        winnow.run("tune", kernel_job(winnow, count=12), "--publish", "salts")
    sign_in(browser, cluster, cluster.client_access)

    (sick,) = wait_until(lambda: browser.rows("Quarantines"))
    assert sick["Device"] == "GPU-1000000000000001" and browser.tiles()["Quarantined"] == "1"
    assert browser.column("Latest DB versions", "Version") == ["2"]
    browser.find("a[href='#dbs']").click()
    wait_until(lambda: browser.column("Versions", "Jobs") == ["2", "1"])
    assert "DB salts" in browser.section("Trends").text

    cluster.coordinator.stop()
    wait_until(lambda: "does not answer" in browser.text("#state"))
    cluster.coordinator.start()
    wait_until(lambda: "As of" in browser.text("#state"))


def test_a_bench_shows_its_regression_in_its_page_and_on_the_dashboard(winnow, cluster, browser):
    cluster.add_worker()
    winnow.write("noise", HOSTILE)
    broken = '[bench.baselines.broken]\nrun = ["sh", "-c", "cat $HERE/noise; exit 7"]'
    write_job(winnow, {"a": 10, "b": 20}, VENDOR + broken)
    publish(winnow)
    winnow.run("bench", "job.toml")
    winnow.write("slow-b", "150\n")
    winnow.run("bench", "job.toml", "--out", "page.html", status=1)
    page = winnow.directory / "page.html"
    browser.open(page)

    tiles = browser.tiles()
    assert (tiles["Regressions"], tiles["tuned against broken"]) == ("2", "---")
    first = browser.rows("Times")[0]
    assert (first["tuned"], first["broken"]) == ("10.00 us", "run_error")
    assert first["tuned against vendor"] == "3.00 ▲▲"
    worst = browser.rows("Against history")[0]
    assert (worst["Problem"], worst["Verdict"]) == ("b", "slower ▼")
    assert worst["Time changed by"] == "+50.0%"
    assert browser.text("pre") == HOSTILE + "\n"
    assert_inert(browser, page.as_uri())

    sign_in(browser, cluster, cluster.client_access)
    wait_until(lambda: "Bench toy-bench job 3" in browser.text())
    assert "job 2" not in browser.section("Trends").text


def test_a_recorded_failure_has_no_command_to_reproduce_it(winnow):
    cache = {"1": {"N": 1, "time": 1}, "2": {"N": 2, "time": "CompilationFailedConfig"}}
    header = {"kernel_name": "k", "tune_params_keys": ["N"]}
    recording = winnow.write("cache.json", json.dumps({**header, "cache": cache}))
    winnow.run("replay", recording, "--markdown", "summary.md")
    summary = (winnow.directory / "summary.md").read_text()
    assert "N=2" in summary and "winnow tune" not in summary
