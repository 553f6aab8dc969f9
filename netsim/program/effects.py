"""What an operation can read or write, besides slots, delay lines and the user's own clocks.

`SAMPLE` stands for which samples the batch holds, and `MOVING` for all that settling keeps.
"""

from collections.abc import Hashable

from netsim.language.equations.tree import Expr, node_class
from netsim.model.terms import Clock

TRIAL_STEP = Clock("trial step")
BATCHES_DONE = Clock("batches done")
UNSETTLED = Clock("unsettled")
FAULT = Clock("fault")


@node_class
class Spikes(Expr):
    """The ring that holds a group's spikes for as long as any is in flight."""

    group: str


@node_class
class Buffer(Expr):
    """Data on its way in, or a recording on its way out, by its key in `Workspace.buffers`."""

    key: Hashable
