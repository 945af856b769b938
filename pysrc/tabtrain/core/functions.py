"""Functions of tensors."""

from typing import NamedTuple

import numpy as np

from tabtrain.core.activations import ACTIVATIONS
from tabtrain.core.tensor import Tensor, as_tensor, record


class ActivationFunction(NamedTuple):
    name: str

    def __call__(self, values: object) -> Tensor:
        source, activation = as_tensor(values), ACTIVATIONS[self.name]
        assert activation
        with np.errstate(over="ignore"):
            y = activation.forward(source.data)
        return record(y, (source,), lambda g: (activation.backward(g, source.data, y),))


relu = ActivationFunction("relu")
sigmoid = ActivationFunction("sigmoid")
tanh = ActivationFunction("tanh")
softmax = ActivationFunction("softmax")
leaky_relu = ActivationFunction("leaky_relu")
elu = ActivationFunction("elu")
softplus = ActivationFunction("softplus")
silu = ActivationFunction("silu")
