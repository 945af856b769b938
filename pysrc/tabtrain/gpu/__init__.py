"""Networks on a GPU: one step is traced, compiled to WGSL, and replayed. See docs/architecture.md."""
