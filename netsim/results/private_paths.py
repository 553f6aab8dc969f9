"""Takes the names of folders out of text that is meant to be shared."""

import copy
import io
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any

from ruamel.yaml import YAML

from netsim.errors import Place
from netsim.language.spec.data import PATH_KEYS
from netsim.results.spec_text import data_paths, paths_in, read_saved

FOLDER = "(a folder)"
_PROSE_KEYS = ("title", "about", "source")
# A dot proves nothing, as a folder may be called after ada.lovelace.
_FILE_ENDING = re.compile(
    r"\.(csv|tsv|txt|xlsx|np[yz]|mat|gz|wav|png|jpe?g|tiff?|heic|graphml|ya?ml|json|nc|py)",
    re.IGNORECASE,
)
_WORD = r"[^\s/\\:*?\"<>|=]{1,255}"
_FOLDER_NAME = rf"{_WORD}(?:(?<![.,;]) {_WORD}){{0,8}}"
# A root, a drive, a server or a home, and not part of a web address, a formula or a closing tag.
_ROOTS = (
    r"file://+(?:[A-Za-z]:/)?",
    r"[A-Za-z]:[\\/]+",
    r"\\\\+",
    r"~\w*[\\/]",
    r"/(?!\w+>)(?=\S+/|\w+ \w+/)",
)
_ROOT = rf"(?<![\w/\\:.)\]])(?:{'|'.join(_ROOTS)})"
_ABSOLUTE = re.compile(rf"{_ROOT}(?:{_FOLDER_NAME}[\\/]+)*(?:{_WORD}(?<![.,;')]))?")
# Where an error was met: a spec's file as it was typed, and a line.
_PLACE = re.compile(r"(?:(?<=[.:] )|^)(?:(?![.:] )[^\n]){1,1000}[\\/]([^\\/\n]+\.(?:ya?ml|json):)")
_EARLIER_RUN = re.compile(r"^(The network began with what it learned in )the run in .*", re.DOTALL)


def without_folders(text: str) -> str:
    """Of anything that looks like a path, at most a file's name is left."""
    text = _EARLIER_RUN.sub(r"\1an earlier run.", text)
    text = _PLACE.sub(r"\1", text)
    return _ABSOLUTE.sub(lambda found: _shown(found[0]), text)


def _shown(path: str) -> str:
    name = PureWindowsPath(path)  # This splits at either kind of slash.
    return name.name if _FILE_ENDING.fullmatch(name.suffix) else FOLDER


class PrivatePaths:
    """Knows a saved spec's own paths, which may hold any character."""

    def __init__(self, spec: str) -> None:
        self._spec = spec

    @cached_property
    def _whole(self) -> dict[str, Any]:
        """Empty where a glance shows that there is no path, as reading YAML is slow."""
        names_files = re.search(r"\b(file|images|graph)\"?:", self._spec)
        if not (names_files or re.search(_ROOT, self._spec.replace("\\n", " "))):
            return {}
        return read_saved(self._spec, Place("the result's spec")).plain()

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(set(paths_in(self._whole)), key=len, reverse=True)

    def note(self, text: str) -> str:
        for path in self._paths:
            text = text.replace(path, _shown(path)) if re.search(r"[\\/]", path) else text
        # A data set's notes call its folder by name.
        for data, path in data_paths(self._whole):
            name, prefix = PureWindowsPath(path).name, f"{data}: "
            if name and _shown(path) == FOLDER and (text.startswith(prefix) or "labels" in text):
                pattern = rf"(?:(?<= of )|(?<= in )|(?<=[:,] )){re.escape(name)}(?![\w(])"
                text = re.sub(pattern, FOLDER, text)
        return without_folders(text)

    def are_in_prose(self) -> bool:
        return any(self.note(text) != text for text in _prose(self._whole, ""))

    def spec(self) -> str:
        """As YAML. It is written anew only if it names a folder."""
        if not (self._paths or self.are_in_prose()):
            return self._spec
        yaml, text = YAML(), io.StringIO()
        yaml.width = 1000
        yaml.dump(self._cleared(yaml.load(self._spec), ""), text)
        return text.getvalue()

    def with_clear_prose(self) -> dict[str, Any]:
        """The spec with no folder in its prose or comments. It still names its files, and loads."""
        return self._cleared(copy.deepcopy(self._whole), "", keeps_files=True)

    def _cleared(self, value: Any, key: str, keeps_files: bool = False) -> Any:
        if isinstance(value, dict | list):
            for place in value.keys() if isinstance(value, dict) else range(len(value)):
                own_key = place if isinstance(place, str) else key
                value[place] = self._cleared(value[place], own_key, keeps_files)
        if not isinstance(value, str):
            return value
        if key in (*PATH_KEYS, "graph") and value in self._paths:
            return value if keeps_files else _shown(value)
        if key in _PROSE_KEYS:
            return type(value)(self.note(value))
        # Outside its comments, code has slashes that divide.
        return type(value)(re.sub(r"#.*", lambda found: self.note(found[0]), value))


def _prose(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _prose(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _prose(inner, key)
    elif isinstance(value, str) and key not in (*PATH_KEYS, "graph"):
        yield from [value] if key in _PROSE_KEYS else re.findall(r"#.*", value)
