"""A dataset's metadata in MLCommons' Croissant format."""

import json
from typing import Any

import pyarrow as pa

from lift.tasks.card import TITLE, Contents
from lift.tasks.credit import About
from lift.tasks.table import TASKS

CROISSANT_PATH = "croissant.json"
_TYPES = {
    pa.string(): "sc:Text",
    pa.bool_(): "sc:Boolean",
    pa.int32(): "sc:Integer",
    pa.float64(): "sc:Float",
}
_TERMS = """citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes
isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate
separator source subField transform"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def croissant(about: About, contents: Contents) -> str:
    """A record set for each table of tasks, with its columns that are no list."""
    tables = {f"{name}-{split}": path for name, own in contents.tables.items() for split, path in own.items()}
    stated = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": TITLE.lower().replace(" ", "-"),
        "description": f"{contents.headline} {about.method}",
        "license": sorted({corpus.licence or "unknown" for corpus in about.corpora}),
        "isBasedOn": sorted({corpus.url for corpus in about.corpora if corpus.url}),
        "citeAs": "\n".join(corpus.citation for corpus in about.corpora if corpus.citation),
        "distribution": [_file(path, digest) for path, digest in sorted(contents.hashes.items())],
        "recordSet": [_records(name, path) for name, path in tables.items()],
    }
    return json.dumps({key: value for key, value in stated.items() if value}, indent=1) + "\n"


def _file(path: str, digest: str) -> dict[str, str]:
    own = {"@id": path, "name": path, "contentUrl": path, "sha256": digest}
    return {"@type": "cr:FileObject", **own, "encodingFormat": "application/x-parquet"}


def _records(name: str, path: str) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{column.name}",
            "name": column.name,
            "dataType": _TYPES[column.type],
            "source": {"fileObject": {"@id": path}, "extract": {"column": column.name}},
        }
        for column in TASKS
        if column.type in _TYPES
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}
