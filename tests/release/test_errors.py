import pytest

import ramura


def test_an_input_error_gives_its_file_line_and_cause(tmp_path):
    path = tmp_path / "a.mrg"
    path.write_text("(S (N a))\n(S (N b)\n")
    sentences = ramura.read(path)
    first = next(sentences)
    assert (first.source.file, first.source.line) == (str(path), 1)
    with pytest.raises(ramura.InputError) as raised:
        next(sentences)
    assert (raised.value.file, raised.value.line) == (str(path), 2)
    assert str(raised.value) == f"{path}:2: {raised.value.cause}"
