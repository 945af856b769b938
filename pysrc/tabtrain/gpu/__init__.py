"""numpy code on a GPU: one step is traced, compiled to WGSL, and replayed. It knows no layers."""
