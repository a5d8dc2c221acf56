"""Opening an ONNX graph to run on one core."""

import os
from pathlib import Path
from typing import Any


def import_runtime() -> Any:
    # ONNX Runtime reports its use to Microsoft, unless this is set before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def open_session(path: Path) -> Any:
    onnxruntime = import_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every length of sentence.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        path,
        options,
        providers=["CPUExecutionProvider"],
        # That fused node is not vectorised, and takes four times as long as its two parts.
        disabled_optimizers=["SkipLayerNormFusion"],
    )
