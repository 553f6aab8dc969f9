"""Runs exported scripts where netsim cannot be imported, and holds them against netsim."""

import subprocess
import sys

import numpy as np

from tests.networks.agreement import arrays_of

# Importing Brian2 takes seconds, so each script runs in a fork of one process that has done it.
RUNNER = """
import os, runpy, sys
sys.modules["netsim"] = None
import brian2
for path in sys.argv[1:]:
    if not os.fork():
        os.dup2(os.open(path + ".log", os.O_WRONLY | os.O_CREAT), 2)
        try:
            runpy.run_path(path, run_name="__main__")
        except BaseException:
            import traceback
            traceback.print_exc()
        os._exit(0)
    os.wait()
"""


def run_scripts(paths):
    command = [sys.executable, "-P", "-c", RUNNER, *map(str, paths)]
    subprocess.run(command, check=True, cwd=paths[0].parent, stdout=subprocess.DEVNULL)


def results_of(script):
    path, log = script.with_name(f"{script.stem}_results.npz"), script.with_suffix(".py.log")
    assert path.exists(), log.read_text()[-2500:]
    assert "WARNING" not in log.read_text(), log.read_text()
    return dict(np.load(path))


def assert_same_numbers(script, result, within=1e-9):
    found, compared = results_of(script), 0
    for key, expected in arrays_of(result).items():
        parts = key.split("/")
        is_label = parts[1] == "spikes" and parts[3] not in ("trial", "neuron", "time")
        if not is_label and expected.size:
            # The script lists a stage's repeats and swept values along one axis with its trials.
            values = found[key].reshape(expected.shape)
            np.testing.assert_allclose(values, expected, within, within, err_msg=key)
            compared += 1
    assert compared
