"""Taking a bundle apart, and putting it together again as a sender could."""

import hashlib
import json
import zipfile


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(files, to, *, rehash=False):
    if rehash:
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != "manifest.json"}
        files = files | {"manifest.json": json.dumps({"lakatos_bundle": 1, "sha256": hashes}).encode()}
    with zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return to


def edited(files, name, change):
    value = json.loads(files[name])
    change(value)
    return files | {name: json.dumps(value).encode()}
