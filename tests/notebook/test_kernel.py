from nbformat.v4 import new_code_cell, new_notebook

from tests.notebook.helper import leaky, outputs_of, streamed

# The bar waits for a second, so the run is made to last that long on any machine.
CELL = f"""
import sys, time
sys.modules["ipywidgets"] = None
import netsim
from netsim.simulation.runner import Runner

netsim.sweep
advance, pauses = Runner.advance, [1.1]
Runner.advance = lambda self: (time.sleep(pauses.pop() if pauses else 0), advance(self))
netsim.run({leaky()!r})
"""


def test_bars_and_results_need_no_ipywidgets(tmp_path):
    outputs = outputs_of(new_notebook(cells=[new_code_cell(CELL)]), tmp_path)
    text = streamed(outputs, "stderr") + streamed(outputs, "stdout")
    assert " gone" in text
    assert "Warning" not in text
    assert "<img" in outputs[-1].data["text/html"]
