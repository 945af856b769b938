"""A model's trainable weights in one buffer, so that an optimizer's step is a few long passes."""

import numpy as np

from tabtrain.core.arrays import Array
from tabtrain.core.layers.base import Layer
from tabtrain.core.tensor import Tensor, Variable
from tabtrain.errors import TabtrainError


class Parameters(Variable):
    """A flat buffer of the members' values, end to end. Each member holds a view of its part."""

    __slots__ = ("bounds", "members")

    def __init__(self, members: list[Variable]) -> None:
        super().__init__(np.empty(0))
        self.members = members
        self.bounds = np.cumsum([0, *(each.data.size for each in members)], dtype=np.intp)

    def holds(self, variables: list[Variable]) -> bool:
        return list(map(id, variables)) == list(map(id, self.members))

    def gather(self) -> None:
        """Make the members views of the buffer. A copy, or another model's gather, undoes it."""
        if all(each.data.base is self.data for each in self.members):
            return
        self.data = np.concatenate([each.data.ravel() for each in self.members])
        start = 0
        for variable in self.members:
            end = start + variable.data.size
            variable.data = self.data[start:end].reshape(variable.shape)
            start = end


def gradients_of(
    variables: list[Variable], gradient_of: dict[Tensor, Array], model: Layer
) -> list[Array]:
    """Each variable's gradient. None may be missing, and none may be left over."""
    for layer in reversed(model.with_inner_layers()):
        if any(each not in gradient_of for each in layer.trainable_variables):
            raise TabtrainError(
                f"A variable of {layer.label} gets no gradient, so it would never learn. Freeze it "
                "if it is unused. Otherwise keep numpy out of `call`, or use tabtrain.record."
            )
    if len(gradient_of) > len(variables):
        raise TabtrainError(
            "The loss depends on a variable that no layer holds, or on a tensor worked out before "
            "`call`. Make variables with self.add_weight, and do all the arithmetic in `call`."
        )
    return [gradient_of[each] for each in variables]
