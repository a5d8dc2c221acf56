import os
import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder
from support import ROOT


def test_the_wheel_is_whole_and_runs_the_demo_elsewhere(encoder, tmp_path):
    """``.ci/install`` does the same in clean environments, with the real encoder."""
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as packed:
        packed.extractall(tmp_path / "site")
    source = {
        path.relative_to(ROOT / "src").as_posix()
        for path in (ROOT / "src" / "ramura").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in packed.namelist() if name.startswith("ramura/")} == source
    script = "import ramura.cli.main as m; print(m.__file__); m.main()"
    result = subprocess.run(
        [sys.executable, "-c", script, "demo", "--encoder", encoder],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(str(tmp_path / "site"))
    assert (tmp_path / "ramura-demo" / "report.html").is_file()
