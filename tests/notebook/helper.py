from pathlib import Path

import nbclient

EXAMPLES = Path(__file__).parents[2] / "examples"


def leaky(**keys):
    """v = drive * (1 - exp(-t / tau)), in each of `cells` neurons."""
    return {
        "dt": "1 ms",
        "parameters": {"tau": "10 ms", "drive": 2, "cells": 3, "duration": "50 ms"},
        "groups": {"cell": {"size": "cells", "equations": "dv/dt = (drive - v) / tau : 1"}},
        "protocol": {
            "go": {
                "trial": [{"run": "duration"}],
                "record": {"trace": ["cell.v"]},
                "measures": {"reached": "mean(state(cell.v))"},
            }
        },
        "figures": {"rise": {"curve": "cell.v"}, "spread": {"histogram": "cell.v"}},
    } | keys


def outputs_of(notebook, folder):
    """Run a notebook in a real kernel; a cell that raises fails the test."""
    nbclient.execute(notebook, cwd=str(folder), timeout=600)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def streamed(outputs, name):
    return "".join(it.text for it in outputs if it.get("name") == name)
