"""What a spec asks to have measured and drawn."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, GetJsonSchemaHandler, model_validator

from netsim.language.spec.base import Section

# Text in the array language, such as "mean(out.v, trial)"; a plain number is one too.
Expression = str | float
# One expression, or several by their names in the legend.
Series = Expression | dict[str, Expression]

KINDS = ("curve", "scatter", "mosaic", "heatmap", "histogram", "bars", "raster", "sound", "panels")
_ON_AXES = {"x_label", "y_label", "x_range", "y_range"}
_COLOUR_BAR = {"colour_label", "colour_range"}
_OVERLAYS = {"arrows", "path", "boundary", "ellipses"}
_OPTIONS = {
    "curve": {*_ON_AXES, "x", "points", "reference", "marks", "smooth", "log"},
    "scatter": {*_ON_AXES, *_COLOUR_BAR, "x", "colour", "log", *_OVERLAYS},
    "mosaic": {"tile", "columns", "scale"},
    "heatmap": {"x_label", "y_label", *_COLOUR_BAR},
    "histogram": {*_ON_AXES, "bins", "marks", "log"},
    "bars": {"x_label", "y_label", "y_range", "reference", "log"},
    "raster": {*_ON_AXES, "trial", "marks"},
    "sound": {"rate"},
    "panels": {"columns"},
}


class MeasureSpec(Section):
    """A number or an array computed from what a stage recorded. Text alone is its `value`."""

    value: Expression
    """An expression, such as `mean(argmax(out.v, neuron) == data.label, trial)`."""
    about: str = ""
    """What it means, for people."""
    needs: str | None = None
    """DATA.FIELD: leave the measure out, with a note, if the data has no such field."""
    keep: bool = True
    """False for a step towards other measures or figures, which the result then leaves out."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, given: Any) -> Any:
        return {"value": given} if isinstance(given, str | int | float) else given

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        return {"anyOf": [{"type": "string"}, {"type": "number"}, handler(schema)]}


class BoundarySpec(Section):
    """The line on which `weights . point = threshold`."""

    weights: Expression
    """Two numbers, or a row of two for each line."""
    threshold: Expression = 0.0
    """One number, or one for each line."""


class EllipsesSpec(Section):
    """Gaussians, drawn at one and two standard deviations."""

    centres: Expression
    """A row of coordinates for each Gaussian."""
    variances: Expression
    """For each Gaussian one variance, a variance per coordinate, or a covariance matrix."""


class FigureSpec(Section):
    """A figure. Exactly one key gives its kind and what it shows, as in `{mosaic: G.w}`."""

    curve: Series | None = None
    """Lines along `x`. Further axes of an array give a line each."""
    scatter: Expression | None = None
    """Points: a row of coordinates for each, or their heights if `x` is given."""
    mosaic: Expression | None = None
    """Small images side by side, such as a weight matrix's receptive fields."""
    heatmap: Expression | None = None
    """An array with two axes, or a shaped group's values, as colours."""
    histogram: Series | None = None
    """The distribution of all of an array's values."""
    bars: Series | None = None
    """A bar for each value."""
    raster: str | None = None
    """A group whose spikes were recorded, as `GROUP` or `STAGE.GROUP`."""
    sound: Series | None = None
    """Waveforms along the longest axis, drawn and written as WAV files."""
    panels: Annotated[list["FigureSpec"], Field(min_length=1, max_length=36)] | None = None
    """Several figures in one."""

    title: str = ""
    """The heading."""
    about: str = ""
    """What to look for; printed below the figure."""
    stage: str | None = None
    """The stage that names such as `out.v` refer to. Default: the last."""
    needs: str | None = None
    """DATA.FIELD: leave the figure out, with a note, if the data has no such field."""

    x: Expression | None = None
    """The horizontal positions: an axis's name or an expression."""
    x_label: str | None = None
    """The text on the horizontal axis; the unit is added."""
    y_label: str | None = None
    """The text on the vertical axis; the unit is added."""
    x_range: tuple[Expression, Expression] | None = None
    """The horizontal limits."""
    y_range: tuple[Expression, Expression] | None = None
    """The vertical limits."""
    log: Literal["x", "y", "both"] | None = None
    """Which axes are logarithmic."""
    points: Series | None = None
    """Series drawn as dots beside the curves."""
    reference: Series | None = None
    """Dashed lines: a level, or a theory's curve."""
    marks: Series | None = None
    """Vertical lines at these positions."""
    smooth: Annotated[int, Field(ge=1)] = 1
    """Draw the running mean of this many points."""
    colour: Expression | None = None
    """Each point's class or value."""
    arrows: Series | None = None
    """Vectors drawn from the origin, such as weights."""
    path: Series | None = None
    """Rows of coordinates joined by a line, such as weights over trials."""
    boundary: BoundarySpec | None = None
    """A decision line."""
    ellipses: EllipsesSpec | None = None
    """Gaussians."""
    tile: str | None = None
    """The axis that holds one image's pixels. Default: the last one with a shape."""
    columns: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Tiles or panels in a row."""
    scale: Literal["each", "shared"] = "each"
    """Whether each tile has its own range of greys."""
    colour_label: str | None = None
    """The text on the colour bar."""
    colour_range: tuple[Expression, Expression] | None = None
    """The values at the two ends of the colour bar."""
    bins: Annotated[int, Field(ge=1, le=10_000)] = 40
    """The number of bins."""
    trial: int = -1
    """The trial whose spikes are shown; negative numbers count from the end."""
    rate: Expression | None = None
    """Samples a second. Default: that of the data's sound."""

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @model_validator(mode="after")
    def _has_one_kind_and_its_options(self) -> Self:
        kinds = [kind for kind in KINDS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError(f"a figure needs exactly one of the keys {', '.join(KINDS)}")
        allowed = {self.kind, "title", "about", "stage", "needs", *_OPTIONS[self.kind]}
        for key, field in type(self).model_fields.items():
            if key not in allowed and getattr(self, key) != field.default:
                options = ", ".join(sorted(_OPTIONS[self.kind]))
                raise ValueError(f"'{key}' does not apply to '{self.kind}', which takes {options}")
        if any(panel.panels for panel in self.panels or ()):
            raise ValueError("a panel cannot hold panels; list them all at one level")
        if any(panel.needs for panel in self.panels or ()):
            raise ValueError("'needs' belongs to the whole figure, not to one panel")
        return self
