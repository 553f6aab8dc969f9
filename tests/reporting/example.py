"""A small network that learns fields, and whose activity settles in each trial."""


def fields(**stage):
    return {
        "dt": "1 ms",
        "data": {
            "dots": {"samples": 50, "generate": {"pixels": {"shape": [4, 4], "formula": "randn()"}}}
        },
        "groups": {
            "error": {"size": {"like": "dots.pixels"}, "type": "prediction_error"},
            "cause": {"size": 3, "type": "leaky"},
        },
        "synapses": {
            "G": {
                "from": "cause",
                "to": "error",
                "type": [{"weights": {"into": "prediction"}}, {"hebb": {"eta": 0.1}}],
                "equations": "drive_pre = w * r_post : 1 (summed)",
                "initial": {"w": "0.2 * randn()"},
            }
        },
        "protocol": {
            "train": {
                "data": "dots",
                "present": {"error.u": "pixels"},
                "trials": 110,
                "batch": 4,
                "trial": [{"run": "50 ms"}, {"emit": "learn"}],
                **stage,
            }
        },
    }
