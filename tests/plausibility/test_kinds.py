"""Each kind of finding on the smallest network that has it, and on a near miss that has not."""

import json

import pytest

import netsim
from netsim.cli import main
from netsim.plausibility import KINDS

FORWARD = "w : 1 (learned)\ndrive_post = w * u_pre : 1 (summed)"
HEBB = "w += 0.01 * v_post * u_pre"


def layer(rule=HEBB, synapses="", source="", target="v = drive : 1", weights=0.1, **stage):
    """Three inputs onto two cells."""
    return {
        "dt": "1 ms",
        "data": {"d": {"values": {"u": [[1, 0, 0.5], [0, 1, 0.5]], "y": [[1, 0], [0, 1]]}}},
        "groups": {
            "a": {"size": 3, "equations": f"u : 1\n{source}"},
            "b": {"size": 2, "equations": f"drive : 1\n{target}"},
        },
        "synapses": {
            "W": {
                "from": "a",
                "to": "b",
                "equations": f"{FORWARD}\n{synapses}",
                "initial": {"w": weights},
                "events": {"learn": rule},
            }
        },
        "protocol": {
            "train": {"data": "d", "present": {"a.u": "u"}, "trial": [{"emit": "learn"}], **stage}
        },
    }


def found(subject):
    return {(it.kind, it.where) for it in netsim.audit(subject)}


BACK = {"synapses": "back_pre = w * v_post : 1 (summed)", "source": "back : 1"}
POOLED = "v = drive : 1\ntotal : 1"
LEAKY = "dv/dt = (drive - v) / (5*ms) : 1"
TAUGHT = {"target": "v = drive : 1\ny : 1", "present": {"a.u": "u", "b.y": "y"}}
CASES = {
    "plain Hebb": (layer(), set()),
    "Oja": (layer("w += 0.01 * v_post * (u_pre - v_post * w)"), set()),
    "Oja's subspace rule": (
        layer("w += 0.01 * v_post * (u_pre - back_pre)", **BACK),
        {("weight_transport", "W"), ("nonlocal_rule", "W"), ("instantaneous_signalling", "b")},
    ),
    "a reconstruction that is only measured": (layer(**BACK), set()),
    "division by the incoming sum": (
        layer("w /= total_post", "total_post = w : 1 (summed)", target=POOLED),
        {("incoming_normalisation", "W")},
    ),
    "subtraction of the mean input": (
        layer(
            "w += v_post * (u_pre - total_post)",
            "total_post = u_pre / 3 : 1 (summed)",
            target=POOLED,
        ),
        {("incoming_normalisation", "W")},
    ),
    "a norm that is only measured": (
        layer(HEBB, "total_post = w : 1 (summed)", target=POOLED),
        set(),
    ),
    "a rate scaled by the number of synapses": (layer(f"{HEBB} / N_incoming"), set()),
    "division by the outgoing sum": (
        layer("w /= total_pre", "total_pre = w : 1 (summed)", "total : 1"),
        {("outgoing_normalisation", "W")},
    ),
    "a winner": (layer(target="v = int(drive == max(drive)) : 1"), {("global_competition", "b")}),
    "pooled inhibition": (layer(target="v = drive - mean(drive) : 1"), set()),
    "a maximum that is only measured": (layer(target="v = drive : 1\ntop = max(v) : 1"), set()),
    "a batch": (layer(batch=2), {("batch_averaging", "train")}),
    "a batch that does not learn": (layer(batch=2, learn=False), set()),
    "settle, then learn": (
        layer(target=LEAKY, trial=[{"run": "9 ms"}, {"emit": "learn"}]),
        {("global_clock", "train"), ("reset", "train")},
    ),
    "the delta rule": (
        layer("w += (y_post - v_post) * u_pre", **TAUGHT),
        {("clamped_target", "b")},
    ),
    "a label that only measures read": (layer(**TAUGHT), set()),
}


@pytest.mark.parametrize("case", CASES)
def test_findings_from_the_spec(case):
    spec, expected = CASES[case]
    assert found(spec) == expected


def test_continuous_learning_needs_no_clock():
    spec = layer(target=LEAKY, trial=[{"run": "9 ms"}], reset=False)
    equations = "dw/dt = v_post * u_pre / second : 1 (learned)\ndrive_post = w * u_pre : 1 (summed)"
    spec["synapses"]["W"] |= {"equations": equations, "events": {}}
    assert found(spec) == set()


def test_a_broadcast_reward_is_a_third_factor_and_no_target():
    spec = layer("w += reward_post * v_post * u_pre", target="v = drive : 1\nreward : 1")
    spec["data"]["d"]["values"]["prize"] = [1, 0]
    spec["protocol"]["train"]["present"]["b.reward"] = "prize"
    audit = netsim.audit(spec)
    assert (audit.verdicts["W"].locality, audit.findings) == ("three-factor", [])


def test_an_error_that_an_event_stores_is_still_non_local():
    spec = layer("w += delta_post * u_pre", target="v = drive : 1\nback : 1\ndelta : 1")
    spec["groups"]["b"]["events"] = {"backward": "delta = back"}
    spec["groups"]["c"] = {"size": 2, "equations": "y : 1\nout : 1\ne = y - out : 1"}
    spec["synapses"]["V"] = {
        "from": "b",
        "to": "c",
        "events": {"learn": "w += e_post * v_pre"},
        "equations": [
            "w : 1 (learned)",
            "out_post = w * v_pre : 1 (summed)",
            "back_pre = w * e_post : 1 (summed)",
        ],
    }
    spec["protocol"]["train"] |= {
        "present": {"a.u": "u", "c.y": "y"},
        "trial": [{"emit": ["backward", "learn"]}],
    }
    assert found(spec) >= {
        ("nonlocal_rule", "W"),
        ("backward_pass", "b"),
        ("global_clock", "train"),
    }


def hierarchy(connect):
    link = {"from": "value", "to": "error", "type": "error_link", "connect": connect}
    return {
        "groups": {
            "value": {"size": 4, "type": "value_unit"},
            "error": {"size": 4, "type": "error_unit"},
            "top": {"size": 2, "type": "value_unit"},
        },
        "synapses": {
            "link": link,
            "U": {
                "from": "top",
                "to": "error",
                "type": ["predicts", {"delta": {"eta": 1, "error": "e_post"}}],
            },
        },
        "protocol": {"go": {"trial": [{"run": "1 ms"}]}},
    }


@pytest.mark.parametrize(
    ("connect", "is_paired"),
    [
        ("one_to_one", True),
        ({"where": "i == j"}, True),
        ({"pairs": [[0, 1], [1, 0], [2, 3], [3, 2]]}, True),
        ({"where": "i != j"}, False),
        ("all", False),
    ],
)
def test_one_to_one_wiring_however_it_is_written(connect, is_paired):
    assert (("one_to_one_wiring", "link") in found(hierarchy(connect))) == is_paired


def test_a_neuron_that_sends_its_value_and_its_error_is_a_hidden_pair():
    spec = hierarchy("all")
    spec["groups"]["value"] = {"size": 4, "type": "error_unit"}
    spec["groups"]["error"] = {
        "size": 4,
        "equations": [
            "dr/dt = (feedback - e) / ms : 1",
            "e = r - prediction : 1",
            "prediction : 1",
            "feedback : 1",
        ],
    }
    spec["synapses"]["link"] = spec["synapses"]["U"] | {"from": "error", "to": "value"}
    assert ("one_to_one_wiring", "error") in found(spec)


def after_run(spec):
    return found(netsim.run(spec, progress=False)) - found(spec)


@pytest.mark.parametrize("rule", [HEBB, "w += 0.01 * u_pre", "w += 0.01 * w"])
def test_growth_without_bound(rule):
    assert after_run(layer(rule, epochs=200)) == {("unbounded_weights", "W")}


@pytest.mark.parametrize(
    "rule",
    [
        "w += 0.01 * v_post * (u_pre - v_post * w)",
        "w += 0.01 * (u_pre - 1e-3 * w)",
        f"{HEBB}; w = clip(w, 0, 99)",
        "w += 0.01 * u_pre; w *= 0.9999",
        "w += 0.1 * (1 - v_post) * u_pre",
    ],
)
def test_growth_that_ends_or_will_end(rule):
    assert after_run(layer(rule, epochs=200)) == set()


@pytest.mark.parametrize("connect", ["all", {"where": "i < 2"}])
def test_dales_law_is_about_each_sender(connect):
    def signs(weights):
        spec = layer(weights=weights, learn=False)
        spec["synapses"]["W"]["connect"] = connect
        return after_run(spec)

    assert signs([[1, -1, 0], [2, -2, 0]]) == set()
    assert signs([[1, 1, 0], [-1, 1, 0]]) == {("dales_law", "W")}


def test_negative_rates_are_those_that_are_sent():
    spec = layer(learn=False, present={"a.u": "u - 0.3"})
    assert after_run(spec) == {("negative_rates", "a")}
    spec["synapses"]["W"]["equations"] = FORWARD.replace("u_pre", "maximum(u_pre, 0)")
    assert after_run(spec) == set()


@pytest.mark.parametrize(("active", "expected"), [(2, set()), (18, {("dense_activity", "b")})])
def test_sparseness(active, expected):
    spec = layer(target=f"v = drive * int(i < {active}) : 1", learn=False)
    spec["groups"]["b"]["size"] = 20
    spec["groups"]["c"] = {"size": 1, "type": "linear"}
    rule = [{"weights": {"pre": "v_pre"}}, {"hebb": {"eta": 1, "pre": "v_pre"}}]
    spec["synapses"]["V"] = {"from": "b", "to": "c", "type": rule}
    assert after_run(spec) == expected


def test_command_line(tmp_path, capsys):
    for name, spec in (("online", layer(epochs=200)), ("batched", layer(batch=2))):
        (tmp_path / f"{name}.yaml").write_text(json.dumps(spec))
    online, batched, folder = (str(tmp_path / it) for it in ("online.yaml", "batched.yaml", "run"))
    netsim.run(online, progress=False).save(folder)

    def output(*arguments):
        assert main(["audit", *arguments]) == 0
        return capsys.readouterr().out

    assert json.loads(output(online, "--json")) == []
    records = json.loads(output(batched, folder, "--json"))
    assert [(it["network"], it["kind"], it["where"]) for it in records] == [
        ("batched", "batch_averaging", "train"),
        ("run", "unbounded_weights", "W"),
    ]
    assert "batch: 2" in output(batched)
    rows = [line.split() for line in output(online, batched, folder).splitlines()]
    assert ["-", "batch_averaging", "-", "train", "-"] in rows
    assert main(["audit", "no_such_network"]) == 2
    assert main(["audit", folder, "--set", "dt=2ms"]) == 2


def test_every_kind_is_documented(request):
    manual = (request.config.rootpath / "docs" / "plausibility.md").read_text()
    assert [kind for kind in KINDS if f"`{kind}`" not in manual] == []
