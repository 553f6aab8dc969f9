"""The processor that kernels are compiled for."""

from llvmlite import binding

TRIPLE = binding.get_process_triple()
IS_X86 = TRIPLE.startswith("x86_64")
NAME = binding.get_host_cpu_name()
FEATURES = binding.get_host_cpu_features()
# Two registers' worth on x86, so that six rows of sums keep the multipliers busy.
LANE_BYTES = 128 if FEATURES.get("avx512f") else 64
