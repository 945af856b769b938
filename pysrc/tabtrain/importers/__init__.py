"""Networks that Keras or TensorFlow.js saved. Both describe layers alike, and hold no code."""
