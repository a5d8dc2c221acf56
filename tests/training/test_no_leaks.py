"""The training text cannot be read back from a published model."""

import json
import re
from itertools import pairwise
from random import Random
from string import ascii_lowercase

import ud_sample
from support import train_tiny

import ramura


def test_no_saved_file_keeps_the_order_of_the_corpus(encoder, tmp_path):
    """Each sentence has a rare word with its own lemma and multiword token."""
    random = Random(0)
    rare = ["".join(random.choices(ascii_lowercase, k=9)) for _ in range(24)]
    blocks = []
    for word in rare:
        rows = [f"1-2\t{word}x" + "\t_" * 8]
        rows += [f"1\t{word}\t{word}q\tNOUN\t_\t_\t0\troot\t_\t_", "2\ty\ty\tX\t_\t_\t1\tdep\t_\t_"]
        blocks.append("\n".join(rows) + "\n\n")
    (tmp_path / "first").write_text("".join(blocks[:12]), "utf-8")
    (tmp_path / "second").write_text("".join(blocks[12:]), "utf-8")
    dev = ud_sample.write(tmp_path / "dev", 3, 1)
    train_tiny(tmp_path / "m", encoder, data=tmp_path / "first", dev=dev, scheme="ud")
    ramura.train(tmp_path / "second", dev=dev, init=tmp_path / "m", out=tmp_path / "on", epochs=1)
    # As earlier releases wrote it.
    (tmp_path / "m/word_counts.json").write_text(json.dumps(dict.fromkeys(rare[:12], 1)))
    ramura.export(tmp_path / "m", out=tmp_path / "e")
    holders = set()
    for path in (*(tmp_path / "on").rglob("*.*"), *(tmp_path / "e").rglob("*.*")):
        content = path.read_bytes()
        places = sorted(
            (at, number)
            for number, word in enumerate(rare)
            for at in map(re.Match.start, re.finditer(word.encode(), content))
        )
        steps = {(a, b) for (_, a), (_, b) in pairwise(places) if abs(a - b) == 1}
        assert len(steps) < 7, path.name
        holders.update(path.name for _ in places)
    assert holders == {"ramura.json", "word_counts.json"}
