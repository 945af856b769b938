"""A model's trainable weights in one buffer, so that an optimizer's step is a few long passes."""

import numpy as np

from tabtrain.core.tensor import Variable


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
