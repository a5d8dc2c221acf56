"""Building and running ONNX graphs."""
