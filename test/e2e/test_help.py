"""docs/commands.md lists the commands and the flags that `--help` does."""

import re

from conftest import ROOT

FLAG = r"--[a-z][a-z-]*"
PAGE = (ROOT / "docs/commands.md").read_text()


def shared_flags():
    """By the title of their table."""
    sections = re.findall(r"^### (\w+) flags\n(.*?)(?=^#)", PAGE, re.MULTILINE | re.DOTALL)
    first_cells = {
        title: re.findall(r"^\|(.*?) \|", text, re.MULTILINE) for title, text in sections
    }
    return {title.lower(): re.findall(FLAG, str(cells)) for title, cells in first_cells.items()}


def test_the_page_has_each_command_with_its_flags(winnow):
    listing = winnow.run("--help").out
    commands = re.findall(r"^  ([a-z-]+) ", listing, re.MULTILINE)
    scripts = re.findall(r"^  ([a-z-]+) .*\.py\)$", listing, re.MULTILINE)
    shared = shared_flags()
    documented = {}
    for name, own, others in re.findall(r"^\| `([a-z][a-z-]*)(.*?) \|(.*?)\|", PAGE, re.MULTILINE):
        documented[name] = set(re.findall(FLAG, own))
        documented[name].update(*(shared[title] for title in re.findall(r"\w+", others)))
    assert list(documented) == [name for name in commands if name not in scripts]
    assert [name for name in scripts if f"`{name}`" not in PAGE] == []
    for name, flags in documented.items():
        assert (
            set(re.findall(f"^  ({FLAG})", winnow.run("help", name).out, re.MULTILINE)) == flags
        ), name
