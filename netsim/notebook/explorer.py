"""Sliders that run a network again and redraw it."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from netsim import api
from netsim.errors import DivergedError, NetsimError, Place, SpecError, suggest
from netsim.explanation.document import Block, Paragraph, to_html
from netsim.language.spec.loader import Source
from netsim.model.network import Network
from netsim.model.spec_text import resolved_mapping
from netsim.notebook.display import DPI, framed
from netsim.notebook.stops import free_parameters, stops_around, stops_at
from netsim.notebook.variants import Variants
from netsim.reporting import measure_blocks
from netsim.results import Result
from netsim.results.private_paths import without_folders
from netsim.simulation import runs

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

        netsim.explore("oja", {"tau": ["50 ms", "1 s"], "alpha": None})
    """
    return Explorer(Variants(network, set or {}, data or {}), parameters, figure, seed)


class Explorer:
    """`controls` are the widgets by name."""

    def __init__(
        self, variants: Variants, wanted: Wanted | None, figure: str | None, seed: int | None
    ) -> None:
        from netsim.figures.kept_figure import KeptFigure

        widgets = _ipywidgets()
        self._kept = KeptFigure(DPI)
        self._variants, self._seed = variants, runs.chosen_seed(variants.first, seed)
        declared = variants.first.loaded.spec.figures
        if figure is not None and declared and figure not in declared:
            raise SpecError(None, f"there is no figure '{figure}'", suggest(figure, declared))
        self.controls = _controls(variants, wanted)
        self._starts = self._values()
        self._result: Result | None = None
        self._network: Network | None = None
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
    def result(self) -> Result | None:
        """The run on show, made once more: a move has no time for a report's snapshots."""
        if self._result and self._network:
            try:
                self._result = api.run(self._network, self._seed)
            except DivergedError as error:
                self._result = error.result
            self._network = None
        return self._result

    @property
    def settings(self) -> dict[str, Any]:
        """What to give `load` as `set`, for the network on show."""
        values = self._values().items()
        moved = {name: value for name, value in values if value != self._starts[name]}
        return self._variants.changes | moved

    def _values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def _run(self, _: object = None) -> None:
        self._result, self._network, self._message = None, None, ""
        self.text.value = framed(to_html([Paragraph("Running…")]))
        try:
            self._network = self._variants.load(self.settings)
            runner = runs.new_runner(self._network, self._seed, "compiled", None, None)
            runner.snapshots.forgo()
            plain_spec = json.dumps(resolved_mapping(self._network))
            self._result = runs.complete(runner, progress=False, spec=plain_spec)
        except DivergedError as error:
            self._result, self._message = error.result, without_folders(str(error))
        except NetsimError as error:
            self._message = without_folders(str(error))
        except KeyboardInterrupt:
            self._message = "Interrupted. Move a slider to run again."
        self._show()

    def _choose_figure(self, change: Any) -> None:
        self._figure = change.new
        self._show()

    def _show(self) -> None:
        names = list(self._result.figure_data) if self._result else []
        name = self._figure if self._figure in names else next(iter(names), None)
        # A failed run has other figures. The user's pick must outlast it.
        self.menu.unobserve(self._choose_figure, "value")
        self.menu.options = names
        self.menu.value = name
        self.menu.observe(self._choose_figure, "value")
        self.menu.layout.display = None if len(names) > 1 else "none"
        self.picture.value = self._png(name)
        self.picture.layout.display = None if name else "none"
        blocks: list[Block] = [Paragraph(self._message)] if self._message else []
        blocks += measure_blocks(self._result) if self._result else []
        self.text.value = framed(to_html(blocks))

    def _png(self, name: str | None) -> bytes:
        if not (self._result and name):
            return b""
        return self._kept.png(name, self._result.figure_data[name], self._result.notes)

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
        options=[(stop.label, stop.setting) for stop in stops],
        value=next(stop.setting for stop in stops if stop.value == present),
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
