import os
import socket
import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from support import SAMPLE, tiny_arguments

import ramura

SCRIPT = Path(__file__).with_name("distributed_gradients.py")


def launch(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    interface = "lo0" if sys.platform == "darwin" else "lo"
    result = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *options, *arguments],
        env=os.environ | {"GLOO_SOCKET_IFNAME": interface, "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_two_processes_have_the_gradients_of_one(encoder, tmp_path):
    alone = [sys.executable, SCRIPT, encoder, tmp_path / "one"]
    subprocess.run(alone, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)
    launch(SCRIPT, encoder, tmp_path / "two")
    expected = load_file(tmp_path / "one-0")
    assert "0/heads.gaps.output.weight" in expected
    assert "1/heads.gaps.output.weight" not in expected
    for rank in range(2):
        torch.testing.assert_close(
            load_file(tmp_path / f"two-{rank}"), expected, rtol=1e-4, atol=1e-6
        )


def test_two_processes_resume_a_run_and_save_one_model(cli, encoder, tmp_path):
    out = tmp_path / "model"
    assert cli(*tiny_arguments(out, encoder, "--epochs", 1)).code == 0
    log = launch("-m", "ramura", *tiny_arguments(out, encoder, "--epochs", 14, "--resume"))
    assert "in 2 processes" in log
    assert (log.count("epoch 1:"), log.count("epoch 14:"), log.count("saved epoch")) == (0, 1, 1)
    assert ramura.evaluate(out, SAMPLE / "test.mrg").brackets.f1 > 50
