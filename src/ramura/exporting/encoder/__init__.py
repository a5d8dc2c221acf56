"""An encoder as an ONNX graph, with its vocabulary."""
