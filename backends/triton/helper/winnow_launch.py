"""Takes a kernel's launch as far as Triton's compiler, with no GPU and no tensors.

The launch is Triton's own, so types, divisibility, ones and pointer ranges are specialised as they
are in the user's program.
"""

import functools
import importlib.machinery
import os
import re
import struct
import sys
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime.autotuner import Autotuner, Heuristics
from triton_loader import FOREIGN_OPTIONS

Message = dict[str, Any]  # One of triton.proto, in its JSON form.

# A job may name these for any GPU, although each vendor has only some.
VENDOR_OPTIONS = set().union(*FOREIGN_OPTIONS.values())
SCALAR_FORMATS = {
    **{"i1": "?", "i8": "b", "i16": "h", "i32": "i", "i64": "q"},
    **{"u1": "?", "u8": "B", "u16": "H", "u32": "I", "u64": "Q"},
    **{"fp16": "e", "fp32": "f", "fp64": "d"},
}
PACKAGE = "winnow_job"


class BadJob(Exception):
    """No config can get past this."""


class Inapplicable(Exception):
    """The config is of no use for this problem or on this chip."""


class NoTarget(BaseException):
    """The user's module asked which GPU there is, and none was named."""


class Launch(BaseException):
    """Raised where Triton would compile, with what it would."""

    def __init__(self, source: Any, options: dict[str, Any]) -> None:
        self.source = source
        self.options = options
        self.keywords: dict[str, Any] = {}


class Driver:
    """What Triton and the user's module find in place of a GPU's driver."""

    def __init__(self, arch: str) -> None:
        self.chip = arch.partition(":")[0]

    def get_current_target(self) -> Any:
        if not self.chip:
            raise NoTarget
        if self.chip.startswith("sm"):
            return GPUTarget("cuda", int(re.sub(r"\D", "", self.chip)), 32)
        return GPUTarget("hip", self.chip, 64 if self.chip.startswith("gfx9") else 32)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cuda", 0)


@dataclass
class Tensor:
    """A buffer, which has a size and no shape."""

    index: int
    dtype: Any
    elements: int
    width: int

    def data_ptr(self) -> int:
        return 4096

    def numel(self) -> int:
        return self.elements

    def element_size(self) -> int:
        return self.width

    def ptr_range(self) -> int:
        return self.elements * self.width


def intercept(arch: str) -> None:
    """From now on, a launch raises Launch."""

    def capture(source: Any, target: Any, options: dict[str, Any]) -> NoReturn:
        raise Launch(source, options)

    triton.runtime.driver.set_active(Driver(arch))
    triton.compiler.compile = capture


@functools.cache
def imported(name: str, path: str) -> types.ModuleType:
    loader = importlib.machinery.SourceFileLoader(name, os.path.abspath(path))
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__, module.__package__ = loader.path, name.rpartition(".")[0]
    loader.exec_module(module)
    return module


def load(request: Message) -> Any:
    """The object that the request names. Its file is in a package, for relative imports."""
    path, name = request["source"], request["name"]
    if PACKAGE not in sys.modules:
        sys.path.insert(0, os.getcwd())  # Before any installed copy of the job's own modules.
        package = sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
        package.__path__ = [os.getcwd()]
    if (folder := os.path.dirname(os.path.abspath(path))) not in sys.path:
        sys.path.append(folder)
    try:
        module = imported(".".join([PACKAGE, *path[:-3].replace(".", "_").split("/")]), path)
    except Launch:
        raise BadJob(
            f"{path} launches a kernel when it is imported; put that under "
            "`if __name__ == '__main__':`"
        ) from None
    if not hasattr(module, name):
        kernels = [k for k, v in vars(module).items() if isinstance(v, triton.KernelInterface)]
        raise BadJob(f"{path} has no '{name}'; its kernels are: {', '.join(kernels) or 'none'}")
    return getattr(module, name)


def layers(request: Message) -> list[Any]:
    """The kernel's decorators from the outside in, ending with the JITFunction."""
    found = [load(request)]
    while not isinstance(found[-1], triton.JITFunction):
        if not isinstance(found[-1], triton.KernelInterface):
            raise BadJob(f"'{request['name']}' is not a @triton.jit function")
        found.append(found[-1].fn)
    return found


def from_value(value: Message) -> Any:
    [(kind, content)] = value.items()
    if kind != "text":
        return {"integer": int, "real": float, "flag": bool}[kind](content)
    if content.startswith("tl.") and isinstance(getattr(tl, content[3:], None), tl.dtype):
        return getattr(tl, content[3:])
    return None if content == "None" else content


def to_value(name: str, content: Any) -> Message:
    content = getattr(content, "value", content)
    if isinstance(content, tl.dtype):
        content = repr(content).replace("triton.language", "tl")
    kinds = {int: "integer", float: "real", bool: "flag", str: "text"}
    if content is not None and type(content) not in kinds:
        raise BadJob(f"a config's {name} is {content!r}, which no parameter can hold")
    return {"text": "None"} if content is None else {kinds[type(content)]: content}


def autotuned_configs(request: Message) -> Iterator[Message]:
    *wrappers, kernel = layers(request)
    tuner = next((layer for layer in wrappers if isinstance(layer, Autotuner)), None)
    if tuner is None:
        raise BadJob(f"'{request['name']}' has no @triton.autotune; list its [parameters]")
    configs = [config.all_kwargs() for config in tuner.configs]
    defaults = dict.fromkeys(name for config in configs for name in config)
    defaults |= {p.name: p.default for p in kernel.params if p.has_default and p.name in defaults}
    for config in configs:
        pairs = (defaults | config).items()
        yield {"bindings": [{"name": k, "value": to_value(k, v)} for k, v in pairs]}


def keywords_of(request: Message, kernel: Any) -> dict[str, Any]:
    target = triton.runtime.driver.active.get_current_target()
    options = vars(triton.compiler.make_backend(target).parse_options({})).keys() - {"arch"}
    given = {k["name"]: (from_value(k["value"]), k["optional"]) for k in request["keywords"]}
    for index, t in enumerate(request["tensors"]):
        dtype = getattr(sys.modules.get("torch"), t["dtype"], t["dtype"])
        given[t["name"]] = Tensor(index, dtype, int(t["elements"]), t["width"]), request["lenient"]
    keywords = {}
    for name, (value, optional) in given.items():
        if name in kernel.arg_names or (name in options and value is not None):
            keywords[name] = value
        elif not optional and name not in VENDOR_OPTIONS and name not in options:
            raise BadJob(
                f"{kernel.__name__} has no argument '{name}', and Triton no such option; it takes "
                + ", ".join(kernel.arg_names)
            )
    return keywords


def is_pruned(tuner: Any, keywords: dict[str, Any]) -> bool:
    """Whether this is one of the autotuner's configs, and its early_config_prune drops it."""

    def find(configs: list[Any]) -> Any:
        return next((c for c in configs if c.all_kwargs().items() <= keywords.items()), None)

    if not tuner.early_config_prune or (config := find(tuner.configs)) is None:
        return False
    arguments = {k: v for k, v in keywords.items() if k not in config.all_kwargs()}
    try:
        return find(tuner.early_config_prune(tuner.configs, arguments, **arguments)) is None
    except Exception:  # It wants a real GPU or real tensors. Trying the config does no harm.
        return False


def bind(request: Message) -> Launch:
    *wrappers, kernel = layers(request)
    keywords = keywords_of(request, kernel)
    for layer in wrappers:
        if isinstance(layer, Heuristics):
            for name, rule in layer.values.items():
                keywords[name] = rule(dict(keywords))
        elif isinstance(layer, Autotuner) and not request["lenient"] and is_pruned(layer, keywords):
            raise Inapplicable("the kernel's early_config_prune drops it")
    if missing := [p.name for p in kernel.params if p.name not in keywords and not p.has_default]:
        raise BadJob(
            f"{kernel.__name__} needs {', '.join(missing)}; give each as an argument, a parameter "
            "or a problem's variable"
        )
    # AMD's backend imports PyTorch before it asks a tensor for its range, and then does not use it.
    placeholder = types.ModuleType("torch")
    torch = sys.modules.setdefault("torch", placeholder)
    try:
        kernel.run(grid=None, warmup=True, **keywords)
    except Launch as launch:
        launch.keywords = {p.name: p.default for p in kernel.params} | keywords
        return launch
    finally:
        if torch is placeholder:
            del sys.modules["torch"]
    raise BadJob(f"a hook keeps Triton from compiling {kernel.__name__}; remove it")


def packed_arguments(launch: Launch) -> Iterator[tuple[str, int | bytes]]:
    """Each argument that is left at run time, as a buffer's number or a scalar's bytes."""
    for name, kind in launch.source.signature.items():
        value = launch.keywords[name]
        if kind == "constexpr":
            continue
        if isinstance(value, Tensor):
            yield name, value.index
        elif kind == "bf16":
            yield name, struct.pack("<f", value)[2:]
        elif kind in SCALAR_FORMATS:
            yield name, struct.pack("<" + SCALAR_FORMATS[kind], value)
        else:
            raise BadJob(f"'{name}' is a {kind}; only tensors and numbers can be passed")
