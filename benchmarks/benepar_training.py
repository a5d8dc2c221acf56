"""Train benepar with its own loop, and write its trees for a test file.

    .venv-benepar/bin/python benchmarks/benepar_training.py CHECKOUT TREES OUT

CHECKOUT is github.com/nikitakit/self-attentive-parser, after ``make -C EVALB``. TREES holds
train.mrg, dev.mrg and test.mrg, already cleaned. After Ctrl-C, the best model so far is tested.
"""

import argparse
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
import transformers


def adapt_to_new_libraries() -> None:
    """benepar was written for torch 1 and transformers 4."""

    def frame(tokenizer: Any, ids: list[int]) -> list[int]:
        return [tokenizer.cls_token_id, *ids, tokenizer.sep_token_id]

    def start_quietly(*arguments: Any, verbose: bool, **options: Any) -> None:
        start(*arguments, **options)

    transformers.PreTrainedTokenizerBase.build_inputs_with_special_tokens = frame
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau
    start, plateau.__init__ = plateau.__init__, start_quietly
    # It is imported to align trees with raw text, which is not done here.
    sys.modules["tokenizations"] = ModuleType("tokenizations")


def read_trees(path: str, *_: object) -> Any:
    """As in Ramura, the encoder gets a space in place of an underscore inside a word."""
    import nltk
    import treebanks

    examples = []
    for line in Path(path).read_text("utf-8").splitlines():
        tree = nltk.Tree.fromstring(line)
        tree = nltk.Tree("TOP", list(tree) if tree.label() in ("", "TOP") else [tree])
        words = treebanks.ptb_unescape.ptb_unescape(tree.leaves())
        words = [word.replace("_", " ").strip() or word for word in words]
        examples.append(treebanks.ParsingExample(words, [True] * len(words), tree))
    return treebanks.Treebank(examples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("checkout", "trees", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base")
    options = parser.parse_args()
    options.out.mkdir(parents=True)
    sys.path.insert(0, str(options.checkout / "src"))
    adapt_to_new_libraries()
    import main as benepar_main

    benepar_main.treebanks.load_trees = read_trees

    def run(command: str, *flags: str, **values: object) -> None:
        values["evalb_dir"] = options.checkout / "EVALB"
        pairs = (f"--{key.replace('_', '-')}={value}" for key, value in values.items())
        sys.argv = ["main.py", command, *flags, *pairs]
        benepar_main.main()

    with suppress(KeyboardInterrupt):
        run(
            *("train", "--use-pretrained", "--use-encoder", "--predict-tags"),
            num_layers=2,
            numpy_seed=1,
            pretrained_model=options.encoder,
            train_path=options.trees / "train.mrg",
            dev_path=options.trees / "dev.mrg",
            model_path_base=options.out / "model",
        )
    (best,) = options.out.glob("model*.pt")
    for part in ("dev", "test"):
        trees, output = (folder / f"{part}.mrg" for folder in (options.trees, options.out))
        run("test", model_path=best, test_path=trees, output_path=output)


if __name__ == "__main__":
    main()
