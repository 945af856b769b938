from tabtrain.steps import finish, stage, staged


def counting(result):
    yield from (0.5, 0.25, 1.0)
    return result


@staged
def work():
    first = yield from stage("First", 0.25, counting(1))
    minor = yield from counting(2)
    return first + minor + (yield from stage("Second", 0.75, counting(4)))


def test_only_stages_move_the_fraction_and_never_back():
    seen = [(each.stage, float(each)) for each in work()]
    assert [*dict.fromkeys(seen)] == [
        *(("First", each) for each in (0, 0.125, 0.25)),
        *(("Second", each) for each in (0.25, 0.625, 1)),
    ]
    assert finish(work()) == 7


def test_staged_work_can_be_a_stage_or_a_minor_part_of_other_work():
    @staged
    def outer():
        yield from work()
        yield from stage("All", 1, work())

    assert sorted({float(each) for each in outer()}) == [0, 0.125, 0.25, 0.625, 1]
    assert {each.stage for each in outer()} == {"", "All"}
