"""netsim in Jupyter: networks and results that display themselves, and sliders."""

from netsim.notebook.display import network_html, result_html
from netsim.notebook.explorer import Explorer, explore

__all__ = ["Explorer", "explore", "network_html", "result_html"]
