"""Compiling LaTeX for real. A test that does so skips where TeX Live is not installed."""

import shutil
import subprocess

import pytest

FILES = ["standalone.cls", "forest.sty", "tikz-dependency.sty", "fontspec.sty", "luaotfload.sty"]


def compiled(source, folder, engine="lualatex"):
    """The finished process, and the PDF if there is one. Errors do not halt it, as in an editor."""
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    if subprocess.run(["kpsewhich", *FILES], capture_output=True).returncode:
        pytest.skip("a LaTeX package is not installed")
    (folder / "t.tex").write_text(source, "utf-8")
    command = [engine, "-interaction=nonstopmode", "t.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    pdf = folder / "t.pdf"
    return run, pdf if pdf.exists() else None


def text_in(pdf, style="-layout"):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    return subprocess.check_output(["pdftotext", style, pdf, "-"]).decode()
