"""`netsim export`"""

import argparse
import sys
from pathlib import Path

from netsim.cli.options import Commands, add_network_options, load_network
from netsim.errors import Place, SpecError

_FORMS = {".py": "brian2", ".yaml": "yaml", ".yml": "yaml", ".npz": "npz"}


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "export", help="write a network as a Brian2 script or YAML, or a run as CSV and .npz"
    )
    add_network_options(parser)
    parser.add_argument(
        "--to",
        type=str.lower,
        choices=("brian2", "yaml", "csv", "npz"),
        help="default: as --out ends; else brian2, or for a run folder both csv and npz",
    )
    parser.add_argument("--out", type=Path, metavar="PATH", help="default: here, or in the run")
    parser.set_defaults(action=run)


def run(options: argparse.Namespace) -> None:
    source = Path(options.network).expanduser()
    form = options.to or (options.out and _FORMS.get(options.out.suffix.lower()))
    source = source.parent if source.name == "results.nc" else source
    is_run = (source / "results.nc").is_file()
    if form in ("csv", "npz") or (is_run and not form):
        paths = _export_result(options, source, form)
    else:
        name = source.absolute().name if is_run else source.stem
        options.network = source / "spec.yaml" if is_run else options.network
        paths = _export_network(options, name, form)
    print(*(f"Wrote {path}" for path in paths), sep="\n")


def _export_result(options: argparse.Namespace, folder: Path, form: str | None) -> list[Path]:
    from netsim.results import open_result
    from netsim.results.files import refuse_existing

    if options.set or options.data or options.seed is not None:
        cause = "--set, --data and --seed cannot change a finished run"
        raise SpecError(Place(str(folder)), cause, "Leave them out.")
    out = options.out or folder / "export"
    archive = out if out.suffix.lower() == ".npz" else out / "arrays.npz"
    with open_result(folder) as result:
        refuse_existing([] if form == "csv" else [archive])
        tables = [] if form == "npz" else result.to_csv(out)
        return tables + ([] if form == "csv" else [result.to_npz(archive)])


def _export_network(options: argparse.Namespace, name: str, form: str | None) -> list[Path]:
    from netsim.interop import to_brian2, to_yaml

    default = f"{name}_resolved.yaml" if form == "yaml" else f"{name}_brian2.py"
    path = options.out or Path(default)
    path = path / default if path.is_dir() or not path.suffix else path
    network = load_network(options)
    if form == "yaml":
        to_yaml(network, path, options.seed)
        return [path]
    script = to_brian2(network, path, options.seed)
    for note in script.notes:
        print(f"Note: {note}", file=sys.stderr)
    return [path, path.with_suffix(".npz")]
