"""The average pools of an ONNX model: `python -m clpool.onnx --help`."""
