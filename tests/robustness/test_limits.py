"""Past a limit the refusal is quick and clear; and no text is ever run."""

import json
import subprocess
import sys
import textwrap

import pytest

import netsim
from netsim.engines.compiled.kernels import kernel
from tests.language.helper import cell, run


def spec_with(equations, **keys):
    return json.dumps(cell(equations, **keys))


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
TYPES = {f"t{n + 1}": {"type": [f"t{n}"] * 9} for n in range(12)} | {"t0": {}}
DOUBLING = {
    f"t{n + 1}": {"parameters": {"p": 1}, "type": {f"t{n}": {"p": "p" + "+p" * 99}}}
    for n in range(9)
}
ALL_TO_ALL = {"synapses": {"S": {"from": "a", "to": "a", "equations": "w : 1"}}}
TOO_MUCH = {
    "bytes": ("#" * 3_000_000, "bytes at most"),
    "nesting": ("a: " + "[" * 50_000, "nested"),
    "aliases": ("a0: &a0 [1]\n" + ALIASES, "aliases"),
    "a circular alias": ("a: &a [*a]", "nested"),
    "extends itself": ("extends: spec.yaml", "itself"),
    "types": (spec_with("x : 1", type="t12", types=TYPES), "too often"),
    "type arguments": (
        spec_with("x : 1", type="t9", types=DOUBLING | {"t0": {"parameters": {"p": 1}}}),
        "too long",
    ),
    "copies": ("groups: {g$k: {each: {k: [0, 1e9]}}}", "copies"),
    "a long expression": (spec_with("x = 1" + "+1" * 50_000 + " : 1"), "characters"),
    "a deep expression": (spec_with("x = " + "-" * 1500 + "1 : 1"), "deep"),
    "a power of a unit": (spec_with("x = ms**9**9**9**9 : 1"), "exponent"),
    "a power in a unit": (spec_with("x : volt**9**9**9"), "unit"),
    "a power as a size": (spec_with("x : 1", size="9**9**9**9"), "infinite"),
    "neurons": (spec_with("x : 1", size=1e12), "at most"),
    "synapses": (spec_with("x : 1", size=1e6, **ALL_TO_ALL), "memory"),
    "pairs to test": (
        spec_with(
            "x : 1",
            size=1e6,
            synapses={"S": {"from": "a", "to": "a", "connect": {"where": "i < j"}}},
        ),
        "pairs",
    ),
}
CAPPED = """
import resource, signal, sys
from netsim.cli import main
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
for folder in sys.argv[1:]:
    signal.setitimer(signal.ITIMER_VIRTUAL, 15)  # ends the process after that much CPU time
    print(main(["check", f"{folder}/spec.yaml"]), file=sys.stderr)
    print("====", file=sys.stderr)
"""


def test_too_much_is_refused_under_caps_on_time_and_memory(tmp_path):
    for name, (text, _) in TOO_MUCH.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "spec.yaml").write_text(text)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *TOO_MUCH], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for (name, (_, words)), message in zip(
        TOO_MUCH.items(), done.stderr.split("====\n"), strict=False
    ):
        assert words in message.partition("spec.yaml")[2] and message.endswith("\n2\n"), (
            name,
            message[:300],
        )
        assert len(message) < 600


def test_shared_subexpressions_do_not_multiply(engine):
    chain = [f"y{n + 1} = (y{n} + y{n}) / 2 : 1" for n in range(80)]
    spec = cell(["y0 = -x : 1", *chain, "dx/dt = y80 / ms : 1"], "0.1 ms", initial={"x": 1})
    assert run(spec, engine).state["a.x"].item() == pytest.approx(0.9)


@pytest.mark.parametrize(
    "text",
    [
        'exp(\'open("ran", "w")\')',
        "open('ran', 'w')",
        "[x for x in ()]",
        "x.real",
        "(lambda: 1)()",
        "(y := 1)",
    ],
)
@pytest.mark.parametrize("key", ["equations", "initial", "events", "size", "parameters"])
def test_text_is_refused_before_anything_evaluates_it(text, key, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forms = {
        "equations": f"dx/dt = {text} : 1",
        "initial": {"x": text},
        "events": {"e": f"x = {text}"},
        "size": text,
        "parameters": {"p": text},
    }
    with pytest.raises(netsim.SpecError):
        netsim.load(cell(**{"equations": "x : 1", key: forms[key]}))
    assert not list(tmp_path.iterdir())


def test_no_name_reaches_generated_code(monkeypatch):
    sources, compiled = [], kernel._compiled
    monkeypatch.setattr(
        kernel, "_compiled", lambda *given: sources.append(str(given[0])) or compiled(*given)
    )
    spec = cell(
        "dzebra/dt = -zebra * okapi / ms : 1", parameters={"okapi": 3}, initial={"zebra": 1}
    )
    assert run(spec).state["a.zebra"].item() == pytest.approx(0.7**10)
    assert sources and not any(name in text for text in sources for name in ("zebra", "okapi"))


def test_the_caller_is_left_alone_and_brian_preferences_is_not_run(tmp_path):
    (tmp_path / "brian_preferences").write_text("core.default_float_dtype = open('ran', 'w')\n")
    script = f"""
        import os, signal, sys, threading, warnings
        def settings():
            handlers = signal.getsignal(2), signal.getsignal(15)
            return handlers, sys.excepthook, warnings.showwarning, os.getcwd()
        before = settings()
        import netsim
        loading = threading.Thread(target=netsim.load, args=[{cell("dx/dt = 1 / ms : 1")}])
        loading.start(); loading.join()
        exporting = threading.Thread(target=netsim.to_brian2, args=[{cell("dx/dt = 1 / ms : 1")}])
        exporting.start(); exporting.join()
        import brian2
        preferences = dict(brian2.prefs), brian2.defaultclock.dt_
        for engine in ("compiled", "brian2"):
            netsim.run({cell("dx/dt = 1 / ms : 1", dt="1 ms")}, engine=engine)
        assert settings() == before and (dict(brian2.prefs), brian2.defaultclock.dt_) == preferences
    """
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert not (tmp_path / "ran").exists()
