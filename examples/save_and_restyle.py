"""Save a run, open it again and restyle a figure. Each run gets a new folder in runs/."""

from datetime import datetime
from pathlib import Path

import netsim

folder = Path("runs", f"oja-{datetime.now():%Y%m%d-%H%M%S}")
netsim.run("oja", out=folder)

with netsim.open_result(folder) as result:
    print("Weights:", result.state["W.w"].values)
    figure = netsim.draw(result)["oja"]

figure.axes[0].set_title("My own title")
figure.axes[1].grid(True)
figure.savefig(folder / "restyled.pdf")
print(f"See restyled.pdf and report.html in {folder}")
