"""Short ways to write a small spec."""

import netsim
from netsim.errors import Place
from netsim.language.spec.document import read_text


def cell(equations, run="1 ms", size=1, **keys):
    """One group, `a`, that runs for a while. Keys that a group lacks go to the top level."""
    own = ("initial", "events", "every_step", "method", "type")
    group = {"size": size, "equations": equations} | {k: keys.pop(k) for k in own if k in keys}
    return {"groups": {"a": group}, "protocol": {"go": {"trial": [{"run": run}]}}} | keys


def parsed(text):
    return read_text(text, Place()).plain()


def run(spec, engine="compiled", **options):
    spec = parsed(spec) if isinstance(spec, str) else spec
    return netsim.run(spec, engine=engine, progress=False, **options)
