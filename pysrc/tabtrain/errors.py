"""The errors that Tabtrain raises on purpose."""


class TabtrainError(ValueError):
    """A problem that the user can fix. Its message names the cause and the remedy."""


class DivergedError(TabtrainError):
    """Training left the finite numbers. The model keeps its last finite weights."""
