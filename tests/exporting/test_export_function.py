import pytest
from support import SAMPLE

import ramura


def test_the_function_takes_sentences_and_gives_a_result_that_loads(parser, tmp_path):
    gold = list(ramura.read(SAMPLE / "dev.mrg"))
    result = ramura.export(str(parser), out=tmp_path / "m", dev=iter(gold), trim_vocabulary=gold)
    f1 = ramura.evaluate(result, gold).brackets.f1
    assert result.to_dict()["scores"]["f1"]["exported"] == pytest.approx(f1)
    table = result.tables["scores"]
    assert table["exported"][table["dev score"].index("F1")] == pytest.approx(f1)
    assert f"→ {f1:.2f}" in str(result)
