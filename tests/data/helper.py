import numpy as np

from netsim.data import open_dataset
from netsim.errors import Place
from netsim.language.equations.quantities import read_quantity
from netsim.language.spec.base import Places
from netsim.language.spec.data import DataSpec


def opened(spec, override=None, preparation=None, **parameters):
    known = {name: read_quantity(raw, {}, Place()) for name, raw in parameters.items()}
    return open_dataset("d", DataSpec.model_validate(spec), known, Places(), override, preparation)


def everything(dataset, field, part="", seed=0, count=None, preparation=None):
    indices = np.arange(count or dataset.parts[part])
    return dataset.draw(seed, preparation).take(part, field, indices, np.float64)
