"""The code uses just what the tables of docs/architecture.md say. The linker cannot see headers."""

import collections
import re

from conftest import ROOT

INCLUDE = re.compile(r'^(?:#include|import) "(.+)"', re.MULTILINE)
BASE = ["core/", "os/", "proto/"]
NOT_THE_PRODUCT = {"test", "bench", "examples"}


def documented():
    """By folder, in the page's order: the folders and the single files that it uses."""
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `(\S+/)` \|.*\|(.*)\|$", page, re.MULTILINE)
    return {folder: set(re.findall(r"`(\S+)`", uses)) for folder, uses in rows}


def sources():
    for lists in ROOT.glob("*/CMakeLists.txt"):
        if lists.parent.name not in NOT_THE_PRODUCT:
            for path in lists.parent.rglob("*"):
                if path.suffix in {".cc", ".h", ".proto"}:
                    yield str(path.relative_to(ROOT))


def test_each_folder_uses_what_its_row_lists():
    table = documented()

    def folder_of(file):
        folders = [folder for folder in table if file.startswith(folder)]
        assert folders, f"{file} is in no folder of the page"
        return max(folders, key=len)

    used = collections.defaultdict(set)
    faults = []
    for file in sources():
        own = folder_of(file)
        free = [own, *(BASE[: BASE.index(own)] if own in BASE else BASE)]
        for header in INCLUDE.findall((ROOT / file).read_text()):
            other = header if header in table[own] else folder_of(header)
            used[own].add(other)
            if other not in table[own] and other not in free:
                faults.append(f"{file} includes {header}, and {own} may not use {other}")
    for folder, uses in table.items():
        faults += [f"{folder} does not use {other}" for other in uses - used[folder]]
    assert faults == []
    assert used.keys() == table.keys()


def test_the_page_keeps_the_direction():
    table = documented()
    backends = {f"backends/{path.parent.name}/" for path in ROOT.glob("backends/*/description.cc")}
    assert backends <= table.keys()
    earlier = set()
    for folder, uses in table.items():
        folders = {use[: use.rindex("/") + 1] for use in uses}
        # The table of commands is in cli/, and names those of cli/scripts/.
        assert folders - {"cli/scripts/"} <= earlier, f"{folder} uses a later row"
        earlier.add(folder)
    for folder, other in [("coordinator/", "worker/"), ("worker/", "coordinator/")]:
        assert not table[folder] & {other, *backends}
    assert not table["cli/"] & backends
