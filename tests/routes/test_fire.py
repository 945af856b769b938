import pytest

from tabtrain.routes.fire.engine.experiment import verdict


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        ([12.9, 13.0], "That is no real win"),
        ([12.0, 12.9], "since some runs lose"),
        ([6.4, 6.4], "Every run beats the best constant, by 50.0% on average"),
    ],
)
def test_the_verdict_follows_the_scores(errors, words):
    assert words in verdict(errors, constant=12.8)
