"""Formats that Ramura knows and does not read, so that none is taken for words."""

import re

from ramura.data.formats.base import Head

_CONVERT = "convert it to CoNLL-U or bracketed trees"
_EXTRACT = "extract its text first, or add --from text to read it as it is"
_NAME_COLUMNS = "to read some of its columns, name them: --columns "
_CELL = r"[^\t\n]*\t"

# Each is a name, how the first lines of such a file look, and what to do about it.
_KNOWN = [
    (
        "CoNLL-2009",
        rf"(?m)^1\t(?:{_CELL}){{7}}[0-9_]+\t[0-9_]+\t(?:{_CELL}){{2}}[Y_](?:\t|$)",
        f"{_NAME_COLUMNS}id,word,lemma,_,xpos,_,feats,_,head,_,deprel",
    ),
    (
        "CoNLL-2012",
        r"(?m)^#begin document |^\S+[ \t]+[0-9]+[ \t]+0[ \t]+\S+[ \t]+\S+[ \t]+\(TOP[(*]",
        f"{_NAME_COLUMNS}document,_,id,word,xpos",
    ),
    ("WebAnno TSV", r"\A#FORMAT=WebAnno", "export it as CoNLL-U"),
    ("AMR", r"(?m)^# ::snt ", _EXTRACT),
    ("CCGbank", r"(?m)^\(<[TL] \S+ ", _CONVERT),
    ("brat standoff", r"\AT[0-9]+\t\S+ [0-9]+ [0-9;]+", "give the .txt file beside it"),
    ("Constraint Grammar", r'(?m)^"<[^\n]+>"\s*\n\s+"', _CONVERT),
    ("a list of Stanford dependencies", r"\A[a-z:_]+\(\S+-[0-9]+, \S+-[0-9]+\)\n", _CONVERT),
    ("Toolbox", r"\A\\_sh v", _CONVERT),
    ("CHAT", r"\A@(UTF8|Begin)\n", _CONVERT),
    ("a Praat TextGrid", r'\AFile type = "ooTextFile', _EXTRACT),
    ("PDF", r"\A%PDF-", _EXTRACT),
    ("RTF", r"\A\{\\rtf", _EXTRACT),
    ("LaTeX", r"\A(%[^\n]*\n)*\\documentclass", _EXTRACT),
]
_FIRST_ELEMENT = re.compile(r"<([A-Za-z][\w:.-]*)(?=[\s/>])")
_DECLARATION = re.compile(r"<(\?xml|!doctype|html)", re.IGNORECASE)
_END_TAG = re.compile(r"</[A-Za-z][\w:.-]*>|<[A-Za-z][^<>]*/>")
_SENTENCE_MARKER = re.compile(r"(?m)^\s*</?s(\s[^<>]*)?>\s*$")
_ROOTS = {"alpino_ds": "Alpino XML", "TEI": "TEI", "FoLiA": "FoLiA", "html": "HTML"}


def known_format(head: Head) -> str | None:
    """Why a file is refused before any format is asked."""
    text = "\n".join(head.texts) + "\n"
    for name, signature, advice in _KNOWN:
        if re.search(signature, text):
            return f"this is {name}, which Ramura does not read; {advice}"
    return None


def markup(head: Head) -> str | None:
    """Why a file that no format claims is not read as plain lines. ``<s>`` lines are allowed."""
    text = _SENTENCE_MARKER.sub("", "\n".join(head.texts)).lstrip()
    is_tagged = text.startswith("<") and _END_TAG.search(text)
    if head.suffix == ".md" or not (_DECLARATION.match(text) or is_tagged):
        return None
    root = found[1] if (found := _FIRST_ELEMENT.search(text)) else "?"
    name = _ROOTS.get(root, f"markup that starts with <{root}>")
    return f"this is {name}, and of XML Ramura reads only TIGER-XML; {_EXTRACT}"
