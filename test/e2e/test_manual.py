"""The manual stays true: its guides run, and all that it names exists."""

import functools
import re
import shlex
import subprocess
from urllib.parse import unquote

import pytest
from conftest import BUILD, ROOT
from shell import succeed

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("test/*/*.md")]
TEMPLATES = [*ROOT.glob("examples/**/*.toml"), *ROOT.glob("ci/*/*")]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FOLDERS = {path.parent.name for path in ROOT.glob("*/CMakeLists.txt")} | {"ci", "docs", "examples"}


def prose(page):
    return FENCE.sub("", page.read_text())


def script(page):
    return "".join(body for kind, body in FENCE.findall(page.read_text()) if kind == "sh")


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def links(page):
    """Each local one, as a file and an anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(page))):
        if "://" not in target:
            name, _, anchor = unquote(target).partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@functools.cache
def help_of(*command):
    return subprocess.run(
        [BUILD / "winnow", *command, "--help"], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("guide", "said", "product"),
    [
        ("command-line", "9 configs: 9 ok", "report.html"),
        ("weekly", "1 kept|1 changed", "cluster-backup/contents"),
        ("shards", "189 cases: 189 ok", "report.xml"),
    ],
)
def test_a_guide_works_as_written(winnow, guide, said, product):
    (winnow.directory / "examples").symlink_to(ROOT / "examples")
    assert re.search(said, succeed(winnow, script(ROOT / f"docs/guide-{guide}.md")))
    assert (winnow.directory / product).exists()


def test_the_readmes_examples_run_or_say_that_they_need_a_gpu(winnow):
    (winnow.directory / "examples").symlink_to(ROOT / "examples")
    winnow.env.update(CUDA_VISIBLE_DEVICES="", ROCR_VISIBLE_DEVICES="", HIP_VISIBLE_DEVICES="")
    lines = re.findall(r"^winnow (\w+ (?:examples/|last).*)", script(ROOT / "README.md"), re.M)
    statuses = []
    for line in lines:
        process = winnow.start(*shlex.split(line, comments=True))
        error = process.communicate(timeout=300)[1]
        assert process.returncode == 0 or "needs a GPU" in error, line + "\n" + error
        statuses.append(process.returncode)
    assert 0 in statuses


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken, "\n".join(broken)


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {file for file, _ in links(page) if file in PAGES} - set(reached)
    assert not set(ROOT.glob("docs/*.md")) - set(reached)


def test_every_file_that_is_named_exists():
    named = re.compile(rf"(?<![\w/.$-])(?:{'|'.join(FOLDERS)})/[\w./-]*\w\.[a-z]+\b")
    missing = {
        f"{page.name}: {name}"
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *TEMPLATES]
        for name in named.findall(page.read_text())
        if not (ROOT / name).exists() and not name.startswith("backends/toy/")  # An invented one.
    }
    assert not missing, "\n".join(sorted(missing))


def test_every_command_that_is_shown_has_its_flags():
    texts = [
        (page, [*script(page).replace("\\\n", "").splitlines(), *spans(page)]) for page in PAGES
    ]
    texts += [(file, re.findall(r"#  +(winnow .*)", file.read_text())) for file in TEMPLATES]
    wrong = []
    for page, lines in texts:
        for line in lines:
            for name, rest in re.findall(
                r"(?:^|-- )winnow (?!shard file|outbox)([a-z][\w-]*)([^#|;]*)", line
            ):
                if not re.search(rf"^ +{name} ", help_of(), re.MULTILINE):
                    wrong.append(f"{page.name}: winnow {name}")
                    continue
                flags = re.findall(r"(?<![^\s\[])--\w[\w-]*", rest.partition(" -- ")[0])
                known = re.findall(r"--[\w-]+", help_of(name))
                wrong += [f"{page.name}: winnow {name} {f}" for f in flags if f not in known]
    assert not wrong, "\n".join(wrong)
