"""The `data` section: where samples come from and how they are prepared."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from netsim.language.spec.base import Amount, Section

PATH_KEYS = ("file", "images")
SOURCE_KEYS = ("values", "file", "images", "bundled", "generate")

Shape = Amount | list[Amount]
Scope = Literal["feature", "sample", "all"]
Role = Literal["inputs", "label"]


class FormulaSpec(Section):
    """A field computed by a formula."""

    formula: Amount | None = None
    """An expression of `sample`, `i`, `row`, `col`, `t`, `frame`, parameters, earlier fields,
    `rand()` and `randn()`."""
    shape: Shape | None = None
    """The shape of one sample; by default that of the fields it is made from."""
    frames: Amount | None = None
    """The length of a formula's time axis."""
    frame_duration: Amount | None = None
    """How long a frame lasts. On a field that is read, it makes each sample's first axis time."""


class FieldSpec(FormulaSpec):
    """A field made from the source. The steps apply in the order they are listed here."""

    from_: str | list[str] | None = Field(None, alias="from")
    """An array, column or earlier field, or several side by side; by default the one of the same
    name. `inputs` and `label` find those of any source."""
    classes: bool | int | list[str | float] = False
    """Turn labels into class numbers from 0: true, how many there must be, or their order."""
    one_hot: bool = False
    """One element per class, 1 for the sample's own. The class number becomes `NAME_index`."""
    surround: tuple[Amount, Amount] | None = None
    """Filter each picture by a difference of Gaussians with these two SDs, in pixels."""
    divide: Amount | None = None
    """Divide by this number."""
    centre: Scope | None = None
    """Subtract the mean of each feature, of each sample, or of all values."""
    standardise: Scope | None = None
    """Give each feature, each sample, or all values together mean 0 and SD 1."""
    range: tuple[Amount, Amount] | None = None
    """Map the least and greatest values to these two."""
    range_of: Scope = "all"
    """Whose least and greatest values `range` maps."""
    length: Amount | None = None
    """Scale each sample to this Euclidean length."""
    mix: list[list[Amount]] | Amount | None = None
    """Multiply by a matrix with a row per output, or by a square one given as a formula of `i`
    (input) and `j` (output)."""
    whiten: Literal["pca", "zca"] | None = None
    """Centre and decorrelate to unit variance, on the principal axes or on the original ones."""
    components: Amount | None = None
    """How many principal components `whiten` keeps."""


class SplitSpec(Section):
    """What is held out: a share below 1, or a number of samples. The rest is `train`."""

    test: Amount = 0.0
    """The part `test`. A source that comes with one keeps its own."""
    validation: Amount = 0.0
    """The part `validation`, taken from the source's `train` if it comes split."""


class DataSpec(Section):
    """A data set: one source, and its preparation."""

    values: dict[str, list[Any]] | None = None
    """Field name to a list with an entry per sample."""
    file: str | list[str] | None = None
    """A table, array or sound file, a folder of them, or a list; relative to the spec."""
    images: str | list[str] | None = None
    """A picture, a folder or a list. Gives `pixels`, and `label` with a subfolder per class."""
    bundled: Literal["photos", "digits", "faces", "portraits", "iris", "wine"] | None = None
    """A small data set that is installed with netsim."""
    generate: dict[str, Amount | FormulaSpec] | None = None
    """Field name to formula; each may use those above it."""
    samples: Amount | None = None
    """How many samples `generate` makes."""

    inputs: str | list[str] | None = None
    """The array or columns that make the field `inputs`; by default every numeric column but
    the label and identifiers."""
    label: str | None = None
    """The array or column that makes the field `label`; by default a table's last."""
    stand_ins: dict[str, Role] = Field(default_factory=dict)
    """For a name that the source lacks, whether to take its `inputs` or its `label`."""
    missing: Literal["refuse", "drop"] = "refuse"
    """What to do with samples that have missing values, and whole pictures that are damaged."""
    decimal: Literal[".", ","] | None = None
    """A table's decimal mark, where numbers such as 1,234 leave it open."""
    header: bool | None = None
    """Whether a table's first full row names its columns, where its cells leave that open."""
    sample_axis: Literal["first", "last"] | None = None
    """The axis along which a MATLAB file's arrays hold their samples."""
    sheet: str | None = None
    """The sheet of a workbook that has several."""
    rate: Amount | None = None
    """Samples a second, such as 8 kHz, for playing them as sound. A WAV file keeps its own."""

    patch: Shape | None = None
    """Cut endless random patches of this side, or [rows, cols], from the pictures."""
    size: Shape | None = None
    """Resize whole pictures to this side, or [rows, cols]."""
    max_side: Amount = 640.0
    """Pictures with a longer side than this are reduced to it."""
    channel: Literal["grey", "red", "green", "blue", "rgb"] | None = None
    """What to keep of colour pictures; grey by default."""
    control: Literal["noise", "scrambled"] | None = None
    """Replace each picture by Gaussian white noise, or scramble its phases, before filtering."""
    whiten: bool = False
    """Filter each picture by f exp(-(f / 0.4)^4), with f in cycles per pixel."""
    surround: tuple[Amount, Amount] | None = None
    """Filter each picture by a difference of Gaussians with these two SDs, in pixels."""
    variance: Amount | None = None
    """The pictures' mean variance; 0.1 by default after `whiten` or `surround`."""

    fields: dict[str, Amount | list[str] | FieldSpec] = Field(default_factory=dict)
    """Further fields, in order: a name, a list of columns, a formula, or a mapping of steps."""
    split: SplitSpec | None = None
    """Divide the samples into `train`, `test` and `validation`."""
    limit: Amount | dict[Literal["train", "test", "validation"], Amount] | None = None
    """The most samples in each part, or in the parts named."""
    in_order: bool = False
    """`split` holds out the last samples and `limit` keeps the first, instead of random ones."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        given = [key for key in SOURCE_KEYS if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"a data set has one source, but this has {' and '.join(given)}")
        if (self.generate is None) != (self.samples is None):
            raise ValueError("'generate' and 'samples' go together; 'limit' shortens other data")
        return self
