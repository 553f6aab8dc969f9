"""A `(max)` over synapses is never told as a sum."""

import netsim

POOLING = {
    "groups": {
        "a": {"size": 4, "equations": "r : 1"},
        "b": {"size": 2, "equations": ["top : 1", "big : 1", "dv/dt = (top - v) / ms : 1"]},
    },
    "synapses": {
        "W": {
            "from": "a",
            "to": "b",
            "equations": [
                "dw/dt = (r_pre * v_post - w * big_post) / second : 1 (learned)",
                "top_post = w * r_pre : 1 (max)",
                "big_post = w : 1 (max)",
            ],
        }
    },
    "protocol": {"go": {"present": {"a.r": 1}, "trial": [{"run": "1 ms"}]}},
}


def test_explain_writes_the_maximum():
    text = str(netsim.explain(POOLING))
    assert "top_post = max(w · r_pre)" in text and "the greatest over W" in text
    assert "Σ" not in text and "summed" not in text


def test_audit_calls_it_a_maximum():
    (finding,) = netsim.audit(POOLING)
    assert finding.kind == "incoming_normalisation" and "an exact maximum" in finding.why
