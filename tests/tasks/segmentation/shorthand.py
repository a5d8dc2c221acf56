"""CoNLL-U from a short notation, for treebanks of a few lines."""


def conllu(*sentences):
    """From tokens such as ``des=de+les``; one that ends in ``~`` has no space after it.

    A word can be ``form|lemma|tag|head``.
    """
    lines = []
    for sentence in sentences:
        number = 0
        for token in sentence.split():
            form, _, parts = token.removesuffix("~").partition("=")
            words, note = parts.split("+"), "SpaceAfter=No" if token.endswith("~") else "_"
            if parts:
                cells = [f"{number + 1}-{number + len(words)}", form, *"_______", note]
                lines.append("\t".join(cells))
            for word in words if parts else [form]:
                number += 1
                form, lemma, tag, head = word.split("|") if "|" in word else (word, "_", "X", "_")
                relation = {"_": "_", "0": "root"}.get(head, "dep")
                cells = [str(number), form, lemma, tag, "_", "_", head, relation, "_"]
                lines.append("\t".join([*cells, "_" if parts else note]))
        lines.append("")
    return "\n".join(lines) + "\n"
