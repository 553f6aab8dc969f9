"""Draws a text that it has drawn before as a ready picture: glyphs are a third of drawing."""

import math
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg

# Pixels around a text, for strokes that reach beyond its box.
MARGIN = 4
MAX_KEPT = 1000


class KeptTextCanvas(FigureCanvasAgg):
    _kept: "_KeptTextRenderer | None" = None

    def get_renderer(self) -> RendererAgg:
        size = (*self.get_width_height(physical=True), self.figure.dpi)
        if not self._kept or (self._kept.width, self._kept.height, self._kept.dpi) != size:
            self._kept = _KeptTextRenderer(*size)
        return self._kept


class _KeptTextRenderer(RendererAgg):
    def __init__(self, width: int, height: int, dpi: float) -> None:
        super().__init__(width, height, dpi)
        self._pictures: dict[tuple[Any, ...], tuple[np.ndarray, int]] = {}

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *more: Any, **named: Any
    ) -> None:
        if angle:
            super().draw_text(gc, x, y, s, prop, angle, *more, **named)
            return
        if (key := (s, prop.copy(), gc.get_rgb())) not in self._pictures:
            if len(self._pictures) >= MAX_KEPT:
                self._pictures.clear()
            self._pictures[key] = self._picture(*key)
        picture, depth = self._pictures[key]
        # A text's y runs down from the top, and a picture's up from the bottom.
        self.draw_image(gc, round(x) - MARGIN, round(self.height - y) - depth, picture)

    def _picture(self, text: str, font: Any, colour: Any) -> tuple[np.ndarray, int]:
        """Its rows from the bottom up, and how many of them lie below the baseline."""
        measured = self.get_text_width_height_descent(text, font, ismath=False)
        width, height, descent = map(math.ceil, measured)
        alone = RendererAgg(width + 2 * MARGIN, height + 2 * MARGIN, self.dpi)
        pen, depth = alone.new_gc(), descent + MARGIN
        pen.set_foreground(colour)
        alone.draw_text(pen, MARGIN, alone.height - depth, text, font, 0)
        return np.array(alone.buffer_rgba())[::-1].copy(), depth
