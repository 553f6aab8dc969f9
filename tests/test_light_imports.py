"""Checking a spec's measures and figures needs none of the libraries that make or show them."""

import subprocess
import sys

CHECK = """
import sys, netsim.api, netsim.figures, netsim.results.writer
from netsim.language.spec.outputs import FigureSpec, MeasureSpec
from netsim.results.measures import AxisOutline, Outline, StageOutline, check_outputs

measure = MeasureSpec(value="mean(cell.v) * gain * pi * repeat * level / mV + 3")
stage = StageOutline(
    {"all": measure},
    final=["cell.v"],
    axes={"repeat": AxisOutline([0, 1]), "length": AxisOutline([1, 2])},
    parameters={"gain": [2, 4]},
)
figures = {"shown": FigureSpec(curve="all")}
check_outputs(Outline({"go": stage}, ["cell.v"], figures, {"level": 2.0}))
print(*sorted({"xarray", "pandas", "matplotlib", "h5py"} & sys.modules.keys()))
"""


def test_checking_measures_imports_no_library_of_results():
    done = subprocess.run([sys.executable, "-c", CHECK], capture_output=True, text=True)
    assert (done.stderr, done.stdout.strip()) == ("", "")


COMMANDS = """
import sys
from netsim.cli import main
for command in ("check", "explain", "audit"):
    assert main([command, "oja"]) == 0
heavy = {"brian2", "sympy", "networkx", "scipy", "sklearn", "pandas", "xarray", "matplotlib", "bs4"}
print(*sorted(heavy & sys.modules.keys()), file=sys.stderr)
"""


def test_describing_a_known_network_imports_no_heavy_library():
    for _ in ("to fill the cache", "to use it"):
        done = subprocess.run([sys.executable, "-c", COMMANDS], capture_output=True, text=True)
    assert done.stderr.strip() == ""
