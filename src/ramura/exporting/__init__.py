"""Writing a trained model as ONNX graphs that run without torch."""
