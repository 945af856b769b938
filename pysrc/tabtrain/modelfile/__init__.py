"""The model file: one JSON document of plain data. docs/model-format.md describes it."""
