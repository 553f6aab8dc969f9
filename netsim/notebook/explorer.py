"""Sliders that run a network again and redraw it."""

from collections.abc import Iterable, Mapping
from typing import Any

from netsim.api import run
from netsim.errors import DivergedError, NetsimError, Place, SpecError, suggest
from netsim.explanation.document import Block, Paragraph, to_html
from netsim.language.spec.loader import Source
from netsim.model.network import Network
from netsim.notebook.display import framed, png
from netsim.notebook.stops import free_parameters, stops_around, stops_at
from netsim.notebook.variants import Variants
from netsim.reporting import measure_blocks
from netsim.results import Result
from netsim.simulation.runs import chosen_seed

Wanted = Iterable[str] | Mapping[str, Iterable[float | str] | None]


def explore(
    network: Network | Source,
    parameters: Wanted | None = None,
    figure: str | None = None,
    set: Mapping[str, Any] | None = None,
    data: Mapping[str, Any] | None = None,
    seed: int | None = None,
) -> "Explorer":
    """Sliders for a network's parameters and menus for its choices, above one of its figures.

    `parameters` names those wanted, or maps each to its slider's values. `set` and `data` are as
    for `load`.
    """
    return Explorer(Variants(network, set or {}, data or {}), parameters, figure, seed)


class Explorer:
    """`controls` are the widgets by name, and `result` is the run on show, or None."""

    def __init__(
        self, variants: Variants, wanted: Wanted | None, figure: str | None, seed: int | None
    ) -> None:
        widgets = _ipywidgets()
        self._variants, self._seed = variants, chosen_seed(variants.first, seed)
        declared = variants.first.loaded.spec.figures
        if figure is not None and declared and figure not in declared:
            raise SpecError(None, f"there is no figure '{figure}'", suggest(figure, declared))
        self.controls = _controls(variants, wanted)
        self._starts = {name: it.value for name, it in self.controls.items()}
        self.result: Result | None = None
        self._figure, self._message = figure, ""
        self.menu = widgets.Dropdown(description="figure", style=_LABELS)
        self.picture = widgets.Image(layout={"max_width": "100%", "align_self": "flex-start"})
        self.text = widgets.HTML()
        knobs = widgets.HBox([*self.controls.values(), self.menu], layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([knobs, self.picture, self.text])
        self.menu.observe(self._choose_figure, "value")
        for control in self.controls.values():
            control.observe(self._run, "value")
        self._run()

    @property
    def settings(self) -> dict[str, Any]:
        """What to give `load` as `set`, for the network on show."""
        moved = {n: it.value for n, it in self.controls.items() if it.value != self._starts[n]}
        return self._variants.changes | moved

    def _run(self, _: object = None) -> None:
        self.result, self._message = None, ""
        self.text.value = framed(to_html([Paragraph("Running…")]))
        try:
            self.result = run(self._variants.load(self.settings), self._seed, progress=False)
        except DivergedError as error:
            self.result, self._message = error.result, str(error)
        except NetsimError as error:
            self._message = str(error)
        except KeyboardInterrupt:
            self._message = "Interrupted. Move a slider to run again."
        self._show()

    def _choose_figure(self, change: Any) -> None:
        self._figure = change.new
        self._show()

    def _show(self) -> None:
        names = list(self.result.figure_data) if self.result else []
        name = self._figure if self._figure in names else next(iter(names), None)
        # A failed run has other figures. The user's pick must outlast it.
        self.menu.unobserve(self._choose_figure, "value")
        self.menu.options = names
        self.menu.value = name
        self.menu.observe(self._choose_figure, "value")
        self.menu.layout.display = None if len(names) > 1 else "none"
        self.picture.value = png(self.result, name) if self.result and name else b""
        self.picture.layout.display = None if name else "none"
        blocks: list[Block] = [Paragraph(self._message)] if self._message else []
        blocks += measure_blocks(self.result) if self.result else []
        self.text.value = framed(to_html(blocks))

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return self.widget._repr_mimebundle_(**options) | {"text/plain": repr(self)}

    def __repr__(self) -> str:
        return f"<Sliders for {', '.join(self.controls) or 'nothing'}: they need a live notebook>"


_LABELS = {"description_width": "110px"}


def _controls(variants: Variants, wanted: Wanted | None) -> dict[str, Any]:
    choices, known = variants.choices(), variants.first.loaded.parameters
    if wanted is None:
        wanted = [*choices, *free_parameters(variants)]
    if not isinstance(wanted, Mapping):
        wanted = dict.fromkeys([wanted] if isinstance(wanted, str) else wanted)
    controls = {}
    for name, listed in wanted.items():
        if name in choices:
            controls[name] = _menu(variants, name, listed or choices[name], choices[name][0])
        elif name not in known:
            cause = f"there is no parameter or choice '{name}'"
            raise SpecError(None, cause, suggest(str(name), [*known, *choices]))
        elif name in variants.fixed:
            way_out = "Explore the spec, by its path or name, in place of the loaded network."
            raise SpecError(Place(name), "this parameter was written out on loading", way_out)
        else:
            controls[name] = _slider(variants, name, listed)
    return controls


def _menu(variants: Variants, name: str, words: Iterable[Any], default: str) -> Any:
    present = str(variants.changes.get(name, default))
    options = list(dict.fromkeys([*map(str, words), present]))
    return _ipywidgets().Dropdown(options=options, value=present, description=name, style=_LABELS)


def _slider(variants: Variants, name: str, listed: Iterable[float | str] | None) -> Any:
    stops = stops_around(variants, name) if listed is None else stops_at(variants, name, listed)
    present = variants.first.loaded.parameters[name].value
    return _ipywidgets().SelectionSlider(
        options=[(it.label, it.setting) for it in stops],
        value=next(it.setting for it in stops if it.value == present),
        description=name,
        continuous_update=False,
        style=_LABELS,
        layout={"width": "380px"},
    )


def _ipywidgets() -> Any:
    try:
        import ipywidgets
    except ImportError:
        way_out = "Install netsim with the extra `notebook`, and restart the kernel."
        raise NetsimError(None, "sliders need ipywidgets", way_out) from None
    return ipywidgets
