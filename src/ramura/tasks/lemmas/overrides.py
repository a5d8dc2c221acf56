"""A user's list of forms, tags and lemmas, which overrides the model."""

import logging
import os
from collections.abc import Collection, Sequence

from ramura.data.layers import NO_TAG
from ramura.data.subwords.typography import plain_marks
from ramura.data.text.lines import read_lines
from ramura.support.errors import InputError
from ramura.tasks.lemmas.scripts import Casing, normalized

log = logging.getLogger(__name__)

_LAYOUT = "a form, a tag and a lemma, with tabs between them; the tag _ stands for any"


class Overrides:
    def __init__(self, path: str | os.PathLike[str], tags: Collection[str], casing: Casing) -> None:
        """``tags`` are all that the model predicts, in any column."""
        self._casing, self._lemmas = casing, dict[str, dict[str, list[str]]]()
        file, strays = os.fspath(path), []
        for line in read_lines(file):
            fields = [field.strip() for field in line.text.split("\t")]
            if line.fault:
                raise InputError(file, line.number, line.fault)
            if not any(fields) or (fields[0].startswith("#") and len(fields) != 3):
                continue
            if len(fields) != 3 or not all(fields):
                counted = f"{len(fields)} fields" if fields[1:] else "1 field"
                found = "an empty field" if len(fields) == 3 else counted
                raise InputError(file, line.number, f"the line has {found}. It needs {_LAYOUT}")
            form, tag, lemma = fields
            if tag == NO_TAG or tag in tags:
                own = self._lemmas.setdefault(plain_marks(normalized(form)), {})
                own.setdefault(tag, []).append(normalized(lemma))
            else:
                strays.append((line.number, tag))
        if not self._lemmas:
            number, cause = None, "it has no entries"
            if strays:
                number, cause = strays[0][0], f"the model has no tag {strays[0][1]!r}"
            raise InputError(file, number, f"{cause}. A line needs {_LAYOUT}")
        if strays:
            message = "%s:%d: the model has no tag %r; lines with such tags never apply: %d in all"
            log.warning(message, file, *strays[0], len(strays))

    def lemmas(self, word: str, tags: Sequence[str]) -> Sequence[str]:
        """Those of the word as written, or else in small letters; of its tags, or else of any."""
        word = plain_marks(word)
        forms = [word, self._casing.lower(word)]
        if word.isupper():
            forms.append(self._casing.change(word, "capitalize"))
        for form in forms:
            own = self._lemmas.get(form, {})
            # Later columns are finer.
            if found := next((own[tag] for tag in (*tags[::-1], NO_TAG) if tag in own), None):
                return found
        return ()
