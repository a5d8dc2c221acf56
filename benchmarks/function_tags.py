"""F1 of a model's function tags: each is right if its span, label and whole ending are.

python benchmarks/function_tags.py MODEL GOLD SCHEME
"""

import sys
from collections import Counter
from collections.abc import Sequence

import ramura
from ramura.data.schemes.scheme import Scheme, load_scheme
from ramura.tasks.constituency.function_tags import function_tags


def marks(sentences: Sequence[ramura.Sentence], scheme: Scheme, *, on_word: bool) -> Counter:
    return Counter(
        (number, start, end, function)
        for number, sentence in enumerate(sentences)
        for start, end, function in function_tags(sentence, scheme)
        if function.ending and function.on_word == on_word
    )


def main(model: str, file: str, scheme_name: str) -> None:
    scheme, gold = load_scheme(scheme_name), list(ramura.read(file))
    words = (scheme.clean(sentence).words for sentence in gold)
    found = list(ramura.load(model).predict(words, function_tags=True))
    for name, on_word in (("phrases", False), ("words", True)):
        ours, theirs = (marks(side, scheme, on_word=on_word) for side in (found, gold))
        if theirs:
            f1 = 200 * (ours & theirs).total() / (ours.total() + theirs.total())
            print(f"{name}: F1 {f1:.2f}, of {theirs.total()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
