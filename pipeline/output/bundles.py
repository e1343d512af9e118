"""Which files under `out` a job's results become."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from pipeline.graph.items import key_label
from pipeline.graph.results import Result
from pipeline.home import memo
from pipeline.output.folder import Bundle
from pipeline.paths import file_name, suits_windows
from pipeline.records import digest_of, sha256
from pipeline.run.reader import Reader

ZARR_ROOT = "world.zarr"

_true_claims: set[str] = set()  # of an object to hold files of certain digests, which a sweep would check for each job


def bundles_of(outputs: Sequence[Result], reader: Reader) -> list[Bundle]:
    datasets = {_group_of(result): result for result in outputs if not result.task.step.stage.target}
    bundles = [_bundle(result, "", reader) for result in outputs if result.task.step.stage.target]
    bundles += [_bundle(result, f"{ZARR_ROOT}/{group}/", reader) for group, result in datasets.items()]
    bundles += [
        _tile_bundle(f"{ZARR_ROOT}/{group}/{path}", digest, reader)
        for group, result in datasets.items()
        for path, digest in result.stored.tiles.items()
    ]
    bundles += [
        _tile_bundle(path, digest, reader) for result in outputs for path, digest in result.stored.large_files.items()
    ]
    if datasets:
        key = ("zarr root", [(group, result.stored.blob) for group, result in datasets.items()])
        documents = memo(key, lambda: _parent_groups(datasets, reader))
        bundles.append(Bundle.of({f"{ZARR_ROOT}/{path}": text.encode() for path, text in documents.items()}))
    return bundles


def _group_of(result: Result) -> str:
    task = result.task
    if task.key is None:
        return task.step.stage.name
    name = quote(key_label(task.key), safe=",")
    return f"{task.step.stage.name}/{name if suits_windows(name) else file_name(name)}"


def _bundle(result: Result, prefix: str, reader: Reader) -> Bundle:
    digests = {path: digest for path, digest in result.stored.files.items() if digest not in result.stored.apart}

    def fetch() -> dict[str, bytes]:
        files = reader.small_files(result)
        if (claim := digest_of(result.stored.blob, digests)) not in _true_claims:
            if all(sha256(files[path]) == digest for path, digest in digests.items()):
                _true_claims.add(claim)
            else:
                files = reader.repair(result)
        return {prefix + path: data for path, data in files.items()}

    return Bundle({prefix + path: digest for path, digest in digests.items()}, fetch)


def _tile_bundle(path: str, digest: str, reader: Reader) -> Bundle:
    return Bundle({path: digest}, lambda: {path: reader.tile(digest)})


def _parent_groups(datasets: dict[str, Result], reader: Reader) -> dict[str, str]:
    """The groups above the datasets. The root lists all their metadata, without which xarray warns on opening."""
    empty = {"attributes": {}, "zarr_format": 3, "node_type": "group"}
    parents = {group.partition("/")[0]: empty for group in datasets if "/" in group}
    nodes = dict(parents)
    for group, result in datasets.items():
        for path, data in reader.files(result).items():
            if path.rpartition("/")[2] == "zarr.json":
                nodes[f"{group}/{path}".removesuffix("/zarr.json")] = json.loads(data)
    listing = {"kind": "inline", "must_understand": False, "metadata": dict(sorted(nodes.items()))}
    documents = {f"{name}/zarr.json": empty for name in parents} | {
        "zarr.json": empty | {"consolidated_metadata": listing}
    }
    return {path: json.dumps(document, indent=1) for path, document in documents.items()}
