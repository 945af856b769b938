"""ONNX: a builder of graphs, and a module for each kind of model."""
