import os
import subprocess
import sys
import time

import numpy as np
import psutil

# Euler's method for x' = (x0 / 2 - x) / tau, which blows up once tau is far below dt.
DECAY = {
    "title": "=decay $x$",
    "dt": "1 ms",
    "parameters": {"tau": "10 ms", "start": 1, "duration": "20 ms"},
    "groups": {
        "a": {
            "size": 2,
            "equations": "dx/dt = -x / tau : 1\nluck : 1",
            "initial": {"x": "start", "luck": "rand()"},
        }
    },
    "protocol": {
        "go": {"trial": [{"run": "duration"}], "measures": {"x": "mean(a.x)", "luck": "a.luck"}}
    },
}
FOREVER = "1e9 s"


def decayed(tau, start=1, steps=20):
    return np.multiply.outer((1 - 1e-3 / np.asarray(tau)) ** steps, start)


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def workers_of(pid):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        try:
            found += [child] if "netsim.sweeps.worker" in child.cmdline() else []
        except psutil.Error:
            continue
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def python(*arguments, env=None, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | (env or {}), **pipes | options)
