"""A fault gets its file, its line, its cause and a way out."""

import pytest

import netsim

SPEC = """\
dt: 1 ms
parameters: {tau: 10 ms, cells: 3}
groups:
  v1:
    size: cells
    equations: |
      drate/dt = (drive - rate) / tau : 1
      drive : 1
synapses:
  loop:
    from: v1
    to: v1
    equations: |
      w : 1 (learned)
      drive_post = w * rate_pre : 1 (summed)
    events:
      learn: w += rate_pre * rate_post
protocol:
  go:
    trial: [run: 5 ms, emit: learn]
    record: {final: [v1.rate]}
"""


@pytest.mark.parametrize(
    ("good", "bad", "line", "words"),
    [
        ("w * rate_pre", "w * rat_pre", 15, ["'rat_pre' is not defined", "'rate_pre'"]),
        ("w * rate_pre", "w * N", 15, ["N_pre or N_post"]),
        ("w * rate_pre", "w ^ 2", 15, ["x**2"]),
        ("w * rate_pre", "max(w, 0)", 15, ["maximum(a, b)"]),
        ("w * rate_pre", "w * rand()", 15, ["constant over dt"]),
        ("w * rate_pre", "0,5 * w", 15, ["point, not a comma"]),
        (" / tau", "", 7, ["unit", "time constant"]),
        ("drive - rate", "drive - tau", 7, ["units", "drive - tau"]),
        ("drive : 1", "drive", 8, ["has no unit"]),
        ("drive : 1", "drive : mV", 8, ["base unit"]),
        ("(learned)", "(lerned)", 14, ["'learned'"]),
        ("learn: w +=", "learn: ww =", 17, ["'ww' is not a variable", "'w'"]),
        ("learn: w +=", "learn: rate_post +=", 17, ["its own object's"]),
        ("to: v1", "to: V1", 12, ["no group 'V1'", "'v1'"]),
        ("size: cells", "size: 2.5", 5, ["whole number"]),
        ("size: cells", "Size: cells", 5, ["'size'"]),
        ("    size: cells", "\tsize: cells", 5, ["tabs"]),
        ("run: 5 ms", "run: 5", 20, ["unit second"]),
        ("run: 5 ms", "run: 2.5 ms", 20, ["whole number of steps"]),
        ("[v1.rate]", "[v1.rates]", 21, ["'v1.rate'"]),
        ("cells: 3}", "cells: 3, tau: 1 ms}", 2, ["given twice"]),
        ("cells: 3}", "cells: 3, rate: 1}", 7, ["a parameter and a variable"]),
        ("cells: 3}", "cells: 3, lambda: 1}", 2, ["reserved"]),
        ("    trial:", "    set: {cells: 4}\n    trial:", 20, ["`size` of 'v1' depends"]),
        ("    trial:", "    set: {tau: 4}\n    trial:", 20, ["unit second"]),
        ("dt: 1 ms", "```yaml\ndt: 1 ms", 1, ["Remove the ```"]),
        ("dt: 1 ms", "dt:\N{NO-BREAK SPACE}1 ms", 2, ["no-break spaces"]),
        ("dt: 1 ms", "netsim: 2", 1, ["format 2", "newer"]),
    ],
)
def test_message(good, bad, line, words, tmp_path):
    assert good in SPEC
    path = tmp_path / "spec.yaml"
    path.write_text(SPEC.replace(good, bad))
    with pytest.raises(netsim.SpecError) as caught:
        netsim.load(path)
    assert str(caught.value).startswith(f"{path}:{line}: ")
    assert [word for word in words if word not in str(caught.value)] == [], caught.value
