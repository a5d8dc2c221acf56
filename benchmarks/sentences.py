"""How many sentences come out whole when they are run together in paragraphs.

python benchmarks/sentences.py MODEL TEXT [SEED]

TEXT has a sentence a line. 400 that start with a capital and end with a stop are drawn from it,
and joined five to a paragraph. The sentences that were not found whole go to standard error.
The default seed is 2. Read the misses of another seed when you change the segmenter.
"""

import random
import sys
from pathlib import Path

import results

import ramura
from ramura.data.text.lines import read_lines

SENTENCES, PARAGRAPH = 400, 5


def whole_share(nlp: ramura.Pipeline, file: str, seed: int, count: int = SENTENCES) -> float:
    lines = [line.text.strip() for line in read_lines(file)]
    usable = [line for line in lines if line[:1].isupper() and line[-1] in ".!?"]
    drawn = random.Random(seed).sample(usable, count)
    paragraphs = [drawn[at : at + PARAGRAPH] for at in range(0, count, PARAGRAPH)]
    whole = 0
    for gold, found in zip(paragraphs, nlp.segment(map(" ".join, paragraphs)), strict=True):
        texts = [one.text for one in found]
        whole += sum(line in texts for line in gold)
        for text in (text for text in texts if text not in gold):
            print(text, file=sys.stderr)
    return 100 * whole / count


if __name__ == "__main__":
    model, text, *seed = sys.argv[1:]
    share = whole_share(ramura.load(model), text, int(*seed or [2]))
    results.save_row("sentences", "model", f"`{Path(model).name}`", {"whole, %": share})
