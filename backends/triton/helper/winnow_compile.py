"""Runs the stages of Triton's compiler, without its cache and the files that it writes there."""

import hashlib
import importlib.util
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

import triton
from triton._C import libtriton
from winnow_launch import Inapplicable, Launch, Message, layers

MOST_THREADS = 1024
MOST_TENSOR_MEMORY_COLUMNS = 512
NOT_THE_USERS = {"triton", "torch", "numpy", *sys.stdlib_module_names, *sys.modules}


def backend() -> Any:
    return triton.compiler.make_backend(triton.runtime.driver.active.get_current_target())


def outside_modules() -> list[Path]:
    """What the job's files have imported from elsewhere, such as a library of @triton.jit helpers.

    Triton's own key misses what a kernel reaches through a module's attribute.
    """
    files = (
        getattr(module, "__dict__", {}).get("__file__")
        for name, module in sorted(sys.modules.items())
        if name.partition(".")[0] not in NOT_THE_USERS
    )
    paths = (Path(file) for file in files if isinstance(file, str) and file.endswith(".py"))
    return [path for path in paths if path.is_file() and not path.is_relative_to(Path.cwd())]


def imported_later() -> list[Path]:
    """The installed packages that the job's other files import, directly or not.

    A reference's file may need PyTorch, which a compiler is spared, so it is only read.
    """
    loaded = {getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]}
    unread = [path for path in Path.cwd().rglob("*.py") if str(path) not in loaded]
    packages: dict[str, list[Path]] = {}
    while unread:
        path = unread.pop()
        # In a package, an indented import is mostly of something that it can do without.
        indent = r"[ \t]*" if path.is_relative_to(Path.cwd()) else ""
        statement = rf"^{indent}(?:from +(\w+)|import +([\w., ]+))"
        for one, several in re.findall(statement, path.read_text("latin-1"), re.MULTILINE):
            for name in re.findall(r"(?:^|,) *(\w+)", one or several):
                if name not in NOT_THE_USERS and name not in packages:
                    packages[name] = installed_files(name)
                    unread += packages[name]
    return sorted(path for paths in packages.values() for path in paths)


def installed_files(name: str) -> list[Path]:
    spec = importlib.util.find_spec(name)
    if spec is None:
        return []
    files = [Path(spec.origin or "")]
    for folder in map(Path, spec.submodule_search_locations or ()):
        files += (p for p in folder.rglob("*.py") if "tests" not in p.relative_to(folder).parts)
    return [path for path in files if path.suffix == ".py" and not path.is_relative_to(Path.cwd())]


def describe() -> Message:
    """What this Triton is made of, and the modules that do not travel with the job."""
    root = Path(triton.__file__).parent
    settings = libtriton.get_cache_invalidating_env_vars() | vars(backend().parse_options({}))
    settings |= triton.knobs.amd.knobs | triton.knobs.language.knobs
    libraries = settings.pop("extern_libs")
    del settings["libhip_path"]
    digest = hashlib.sha256(repr(sorted(settings.items())).encode())
    for path in sorted(root.rglob("*.py")) + outside_modules() + imported_later():
        digest.update(path.read_bytes())
    files = [libtriton.__file__, *(path for _, path in libraries)]
    if backend().target.backend == "cuda":
        from triton.backends.nvidia.compiler import get_ptxas

        files.append(get_ptxas(backend().target.arch).path)
    return {"key": digest.hexdigest(), "files": files}


def portable_options(launch: Launch) -> dict[str, Any]:
    defaults = vars(backend().parse_options({}))
    return {name: value for name, value in launch.options.items() if value != defaults[name]}


def key_of(launch: Launch) -> str:
    source = launch.source
    parts = (source.hash(), source.signature, source.constants, portable_options(launch))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def reproduction(request: Message, launch: Launch) -> str:
    source = launch.source
    unwrap = ".fn" * (len(layers(request)) - 1)
    script = (
        "import runpy, triton; from triton.backends.compiler import GPUTarget; "
        f"kernel = runpy.run_path({request['source']!r})[{request['name']!r}]{unwrap}; "
        "triton.compile(triton.compiler.ASTSource("
        f"kernel, {source.signature}, {source.constants}, {source.attrs}), "
        f"{backend().target}, {portable_options(launch)})"
    )
    if '"' not in script:  # Then it needs no escapes in a shell's quotes.
        script = script.replace("'", '"')
    return shlex.join(["python3", "-c", script])


def check_limit(what: str, needed: int | None, most: int) -> None:
    if needed and most and needed > most:
        raise Inapplicable(f"it needs {needed} {what}, and the chip has {most}")


def stages_of(compiler: Any, options: Any, language: Any, first: str) -> list[Any]:
    stages: dict[str, Any] = {}
    compiler.add_stages(stages, options, language)
    return list(stages.values())[list(stages).index(first) :]


def compile_launch(launch: Launch, most_shared_bytes: int) -> tuple[bytes, str, Message]:
    """The code object, its kernel's symbol, and what its launches need."""
    compiler, source = backend(), launch.source
    options = compiler.parse_options(launch.options)
    if options.launch_cooperative_grid:
        raise Inapplicable("winnow cannot launch a cooperative grid")
    context = libtriton.ir.context()
    libtriton.ir.load_dialects(context)
    compiler.load_dialects(context)
    functions = compiler.get_codegen_implementation(options)
    code = source.make_ir(compiler.target, options, functions, compiler.get_module_map(), context)
    facts = {**vars(options), "target": compiler.target}
    for stage in stages_of(compiler, options, source.language, source.ext):
        code = stage(code, facts)
        # These are known well before the last stages, which take half of the time.
        threads = facts["num_warps"] * options.warp_size
        check_limit("threads in a block", threads, MOST_THREADS)
        check_limit("bytes of shared memory", facts.get("shared"), most_shared_bytes)
        check_limit("columns of tensor memory", facts.get("tmem_size"), MOST_TENSOR_MEMORY_COLUMNS)
    needs = {
        "threads": threads,
        "shared_bytes": facts["shared"],
        "cluster": options.num_ctas,
        "scratch_bytes": [facts.get(f"{use}_scratch_size") or 0 for use in ("global", "profile")],
    }
    return code, facts["name"], needs


def assemble(text: str) -> tuple[bytes, str]:
    """A code object from LLVM IR, and its kernel's symbol."""
    compiler = backend()
    libtriton.llvm.init_targets()
    facts: dict[str, Any] = {}
    code: Any = text
    language = triton.backends.compiler.Language.TRITON
    for stage in stages_of(compiler, compiler.parse_options({}), language, "llir")[1:]:
        code = stage(code, facts)
    return code, facts["name"]


def diagnostics(launch: Launch) -> str:
    """What a compile that fails prints. Otherwise that goes to the worker, in case of a crash."""
    log, kept = os.memfd_create("log"), os.dup(2)
    os.dup2(log, 2)
    try:
        compile_launch(launch, 0)
    except Exception:
        pass
    finally:
        os.dup2(kept, 2)
        os.close(kept)
    with open(log, errors="replace") as file:
        file.seek(0)
        return "".join(line for line in file if "error" in line or "Assertion" in line)
