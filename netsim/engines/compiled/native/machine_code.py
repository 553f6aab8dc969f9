"""Optimises a module, keeps its machine code in the cache, and loads it into this process."""

import functools
import hashlib
import threading
from collections.abc import Callable
from typing import Any

import llvmlite
from llvmlite import binding

from netsim.cache import cached_bytes
from netsim.engines.compiled.native import processor

_loading = threading.Lock()
_addresses: dict[str, int] = {}


def address_of(identity: str, module_text: Callable[[str], str]) -> int:
    """`identity` is all that the kernel depends on; `module_text` writes it under a given name."""
    # The machines of a cluster may share a cache, and differ in their processors.
    name = "kernel_" + hashlib.sha256(f"{_target()}{identity}".encode()).hexdigest()[:40]
    with _loading:
        if name not in _addresses:
            code = cached_bytes("kernels", name, lambda: _compiled(module_text(name)))
            _loader().add_object_file(binding.ObjectFileRef.from_data(code))
            _loader().finalize_object()
            _addresses[name] = _loader().get_function_address(name)
    return _addresses[name]


@functools.cache
def _target() -> str:
    features = processor.FEATURES.flatten()
    parts = (processor.TRIPLE, processor.NAME, features, processor.LANE_BYTES, llvmlite.__version__)
    return repr(parts)


def _new_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(processor.TRIPLE)
    features = processor.FEATURES.flatten()
    return target.create_target_machine(processor.NAME, features, opt=2, jit=True)


_machine = functools.cache(_new_machine)


@functools.cache
def _loader() -> Any:
    """It takes over the machine that it is given."""
    return binding.create_mcjit_compiler(binding.parse_assembly(""), _new_machine())


def _compiled(text: str) -> bytes:
    machine, module = _machine(), binding.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = binding.create_pipeline_tuning_options(speed_level=2)
    options.slp_vectorization = False
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)
