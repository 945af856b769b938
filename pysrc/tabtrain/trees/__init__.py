"""Trees for two classes that grow a step at a time, so that one can watch."""

from tabtrain.trees.boosted import BoostedTrees
from tabtrain.trees.cart import DecisionTree

__all__ = ["BoostedTrees", "DecisionTree"]
