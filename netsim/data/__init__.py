"""Data sets: reading sources, making fields, and drawing samples."""

from netsim.data.dataset import Dataset, Samples
from netsim.data.field import Field
from netsim.data.loader import open_dataset, resolved_spec
from netsim.data.readers.files import read_array

__all__ = ["Dataset", "Field", "Samples", "open_dataset", "read_array", "resolved_spec"]
