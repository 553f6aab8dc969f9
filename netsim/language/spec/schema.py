"""The keys of a spec. The published JSON Schema is made from these classes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, StrictBool, Tag, model_validator

from netsim.language.spec.base import Amount, Section
from netsim.language.spec.data import DataSpec
from netsim.language.spec.outputs import FigureSpec, MeasureSpec

FORMAT = 1
REVISION = 2

Code = str | list[str]
Method = Literal["euler", "rk2", "rk4", "exact", "linear", "exponential_euler", "heun", "milstein"]
TypeUse = str | dict[str, dict[str, Amount] | None]


class Like(Section):
    like: str
    """DATA.FIELD: take the shape of one sample of that field."""


class FromFile(Section):
    file: str
    """An array file, or the folder of an earlier run."""
    name: str | None = None
    """The array in the file, or NAME.VARIABLE in the run; by default this variable's own."""


class GivenSpikes(Section):
    neurons: list[int]
    """Who fires, for each spike."""
    times: list[Amount]
    """When, for each spike."""


class Connect(Section):
    where: str | None = None
    """A condition over i (source), j (target), coordinates and the neurons' initial values."""
    p: Amount | None = None
    """The probability of each synapse; it may be an expression like `where`."""
    field: Amount | list[Amount] | None = None
    """Each target sees a window of this size in the source."""
    patches: StrictBool = False
    """Each module of the target is a copy of one window of the source, neuron for neuron."""
    stride: Amount | list[Amount] = 1
    """How far apart the windows of `field` or `patches` lie."""
    pairs: list[tuple[int, int]] | None = None
    """[source, target] for each synapse."""
    graph: str | None = None
    """A GraphML file whose edges are the synapses."""
    values: dict[str, list[Any]] | None = None
    """A variable, or `delay`, to its value for each of `pairs`. {} leaves out a `graph`'s own."""


class Body(Section):
    """What groups and synapse sets have in common."""

    about: str = ""
    type: TypeUse | list[TypeUse] = []
    """Types to paste in, each a name or {name: {parameter: value}}."""
    equations: Code = []
    """Brian2 equations, or a list of pieces."""
    initial: dict[str, Amount | list[Any] | FromFile] = {}
    """Variable to quantity, expression, list or file. The default is 0."""
    events: dict[str, Code] = {}
    """Event name to the statements that handle it."""
    every_step: Code = []
    """Statements that run at the start of every step, for discrete-time rules."""
    method: Method | None = None
    """This object's own integration method; its inputs are held for the step."""


class GroupSpec(Body):
    size: Amount | list[Amount] | Like
    """A count, a shape such as [16, 16], or {like: DATA.FIELD}."""
    threshold: str | StrictBool | None = None
    """The condition for a spike."""
    reset: Code = []
    """Statements for the neurons that spiked."""
    refractory: Amount | None = None
    """A duration, or a condition that keeps a neuron refractory."""
    spikes: GivenSpikes | None = None
    """Fire at given times."""


class SynapsesSpec(Body):
    source: str = Field(alias="from")
    """The group on the _pre side."""
    target: str = Field(alias="to")
    """The group on the _post side."""
    connect: Literal["all", "one_to_one", "modules"] | Connect = "all"
    """Which pairs have a synapse; `modules` joins equal places along the groups' first axis."""
    delay: Amount | list[Any] | None = None
    """How late spikes and rates arrive. For spikes it may differ between synapses."""
    on_pre: Code = []
    """Statements for the synapses that a source's spike reaches."""
    on_post: Code = []
    """Statements for the synapses of a target that spiked."""


class Settle(Section):
    within: Amount | dict[str, Amount]
    """The tolerance; variables with units need a mapping from NAME.VARIABLE to tolerance."""
    max: Amount
    """The longest that a sample may take."""
    over: Amount = "10 ms"
    """The time in which no variable may move more than the tolerance."""


class Step(Section):
    run: Amount | None = None
    """Simulate for this long."""
    learn: StrictBool = True
    """False holds the learned variables during this `run`."""
    settle: Settle | None = None
    """Simulate, without learning, until nothing moves."""
    emit: str | list[str] | None = None
    """Run the handlers of an event, or of several, one after another."""
    present: dict[str, Amount] | None = None
    """Clamp GROUP.VARIABLE to a field or an expression from here on."""
    release: str | list[str] | None = None
    """Stop clamping these variables."""
    set: dict[str, Amount] | None = None
    """Parameter values for the rest of the trial."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        actions = [
            key for key in self.model_fields_set - {"learn"} if getattr(self, key) is not None
        ]
        if len(actions) != 1:
            raise ValueError("a step needs one of run, settle, emit, present, release and set")
        if "learn" in self.model_fields_set and self.run is None:
            raise ValueError("only a `run` step can carry `learn`")
        return self


class Record(Section):
    trace: str | list[str] = []
    """NAME.VARIABLE to record at each step."""
    every: Amount | None = None
    """The time between the points of a trace."""
    final: str | list[str] = []
    """NAME.VARIABLE to record once a trial, before learning from it."""
    end: str | list[str] = []
    """NAME.VARIABLE to record once, when the stage ends."""
    spikes: str | list[str] = []
    """Groups whose spikes to record."""
    every_trials: Amount = 1
    """Record `trace` and `final` only in every so many trials, from the first."""
    neurons: Amount | list[int] | None = None
    """Record `trace` and `final` only from these neurons, or from the first so many."""


class Span(Section):
    start: Amount = Field(alias="from")
    stop: Amount = Field(alias="to")
    """The last value, included."""
    step: Amount = 1


class StageSpec(Section):
    about: str = ""
    data: str | None = None
    """The data set, or a part of it such as digits.train."""
    present: dict[str, Amount] = {}
    """GROUP.VARIABLE to a field, or an expression, that clamps it for each trial."""
    epochs: Amount | None = None
    """Passes over the data; 1 by default."""
    trials: Amount | None = None
    """A number of samples, cycling through the data."""
    shuffle: StrictBool = False
    restart: StrictBool | None = None
    """Begin a new epoch in each repeat; by default only with `learn: false`."""
    batch: Amount = 1
    """How many samples learn together, or `all`."""
    learn: StrictBool = True
    reset: StrictBool | None = None
    """Start each trial afresh; by default when the stage has data or several trials."""
    set: dict[str, Amount] = {}
    """Parameter values for this stage alone."""
    sweep: dict[str, list[Amount] | Span] = {}
    """Run the stage once for each value of a parameter."""
    trial: list[Step] = []
    """The steps of one trial."""
    record: Record | list[Record] = []
    measures: dict[str, MeasureSpec] = {}
    """Name to an expression over what was recorded."""


class Loop(Section):
    repeat: Amount
    """How often to go through the stages."""
    stages: dict[str, StageSpec] = Field(min_length=1)


def _stage_or_loop(given: Any) -> str:
    keys = given if isinstance(given, dict) else getattr(given, "model_fields_set", ())
    return "a loop" if "stages" in keys or "repeat" in keys else "a stage"


StageOrLoop = Annotated[
    Annotated[StageSpec, Tag("a stage")] | Annotated[Loop, Tag("a loop")],
    Discriminator(_stage_or_loop),
]


class Spec(Section):
    """A netsim network."""

    netsim: Literal[1] = 1
    """The format number."""
    revision: Literal[2] = 2
    """Of the format. A run that was saved without one is read as revision 1."""
    first_revision: Literal[1, 2] = 2
    """That under which a saved run, or the one that it goes back to, was first accepted."""
    title: str = ""
    about: str = ""
    """What the network does, and what to look for."""
    source: str = ""
    """Where the model was published."""
    extends: str | None = None
    """A spec file or shipped network that this one amends."""
    imports: str | list[str] = []
    """Files whose `types` this spec may use."""
    types: dict[str, dict[str, Any]] = {}
    """Named pieces of groups or synapse sets, each with its own `parameters`."""
    choices: dict[str, list[str]] = {}
    """Name to alternatives, the first being the default; $name stands for the chosen one."""
    parameters: dict[str, Amount] = {}
    """Name to quantity. One may use those above it."""
    dt: Amount = "0.1 ms"
    method: Method = "euler"
    precision: Literal["double", "single"] = "double"
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The seed of a run that is given none."""
    made_with: dict[str, str] = {}
    """In a run folder: the engine and the versions that ran it."""
    data: dict[str, DataSpec] = {}
    groups: dict[str, GroupSpec] = Field(min_length=1)
    synapses: dict[str, SynapsesSpec] = {}
    protocol: dict[str, StageOrLoop] = Field(min_length=1)
    """The stages, in order."""
    figures: dict[str, FigureSpec] = {}


def listed(given: Any) -> list[Any]:
    """Several keys take one item or a list of them."""
    return given if isinstance(given, list) else [] if given is None else [given]
