"""Small papers for tests to read."""

import io
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

from lakatos.papers.paper_files import read
from tests.support import ROOT

DATA = ROOT.parent / "shared" / "data" / "papers"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the labelled papers, which others wrote, are not in {DATA}")


def document(body, preamble=""):
    return f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"


def folder_of(files):
    """A new folder in the test's own, which is the current one."""
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def paper_of(body, preamble=""):
    return read(folder_of({"main.tex": document(body, preamble)}))


def pdf_of(pages, size=(612, 792), picture=False, encrypted=False):
    """Each page is a list of (x, y, text). pdfium makes up for the missing table of offsets."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects += ["<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for lines in pages:
        drawn = "".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n" for x, y, text in lines)
        drawn += "612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI" if picture else ""
        page = f"/MediaBox[0 0 {size[0]} {size[1]}]/Resources<</Font<</F 3 0 R>>>>/Contents {len(objects) + 2} 0 R"
        objects += [f"<</Type/Page/Parent 2 0 R{page}>>", f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream"]
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]" if encrypted else ""
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{lock}>>\n%%EOF\n".encode()


def tar_of(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                member.type, member.linkname, content = tarfile.SYMTYPE, content[0], ""
            data = content.encode() if isinstance(content, str) else content
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return packed.getvalue()
