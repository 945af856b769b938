from tabtrain.page.history import MOST_ENTRIES, History


class Counter:
    """Each change records itself, even one that a restore makes."""

    def __init__(self, history):
        self.history, self.value = history, 0

    def capture(self):
        return self.value

    def restore(self, value):
        self.history.record("Counted", self)
        self.value = value


def test_changes_to_several_things_are_undone_and_redone_in_order():
    history = History()
    first, second = Counter(history), Counter(history)
    for counter, value in ((first, 1), (second, 5), (first, 2)):
        counter.restore(value)
    states = []
    for move in [history.undo] * 4 + [history.redo] * 4:
        move()
        states.append((first.value, second.value))
    assert states == [(1, 5), (1, 0), (0, 0), (0, 0), (1, 0), (1, 5), (2, 5), (2, 5)]


def test_only_states_that_can_come_back_are_held():
    counter = Counter(history := History())
    for value in range(1, MOST_ENTRIES + 2):
        counter.restore(value)
    history.undo()
    assert history.states(counter) == [*range(1, MOST_ENTRIES), MOST_ENTRIES + 1]
    counter.restore(-1)
    assert history.states(counter) == [*range(1, MOST_ENTRIES + 1)]
