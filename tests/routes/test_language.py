import re
from urllib.parse import quote

import pytest

import tabtrain as tt
from tabtrain.protocol.messages import Ask
from tabtrain.routes.language.messages import Write
from tests.engine.support import Driver, printed_by, setup_for

VIEWS = ("writing", "chances", "attention", "looks", "unknown", "samples", "loss", "code")


def opened(query, prompt="Alice said to the ", temperature=0.6):
    driver = Driver(f"#/language?{query}", VIEWS)
    driver.request(Write(prompt, temperature))
    return driver


@pytest.fixture(scope="module")
def trained():
    return opened("epochs=1").train()


def share_of_words(text):
    known, words = set(tt.datasets.story().split()), text.split()
    return sum(len(word) for word in words if word in known) / sum(map(len, words))


def test_noise_turns_into_words(trained):
    first, *_, last = trained.panels["samples"].rows
    assert (first[0], last[0]) == ("0", "500")
    assert share_of_words(first[1]) < 0.1 < 0.3 < share_of_words(last[1])
    assert trained.readouts["val-loss"] < 2.3
    assert "by heart" not in trained.last.status


def test_the_code_gives_the_page_s_loss_and_writing(trained):
    loss, _, writing = (
        printed_by(trained.panels["code"].text).partition("held-out loss ")[2].partition("\n")
    )
    assert float(loss) == pytest.approx(trained.readouts["val-loss"], abs=0.011)
    assert writing[:22] == trained.panels["writing"].text[:22]


def test_the_prompt_and_temperature_change_the_choice_and_not_the_run(trained):
    def likeliest(prompt, temperature):
        trained.request(Write(prompt, temperature))
        letter, chance = re.search(r": (\S) (\d+)%", trained.panels["chances"].summary).groups()
        return letter, int(chance)

    cold, hot = likeliest("said Alic", 0.2), likeliest("said Alic", 3)
    assert cold[0] == hot[0] == "e"
    assert cold[1] > 90 > 40 > hot[1]
    assert (trained.last.state, trained.readouts["epoch"]) == ("done", 500)
    assert trained.panels["unknown"] is None
    attention = trained.panels["attention"]
    assert (len(attention.rows), "".join(attention.columns[1:])) == (8, "said␣Alic")
    trained.request(Write("Zoë 3", 1))
    assert "“3” or “ë”" in trained.panels["unknown"].text


def test_a_request_that_is_repeated_while_it_is_answered_still_counts(trained):
    """As when a slider moves and is then let go."""
    trained.send(Ask, Write("The Hatter", 1))
    trained.engine.work()
    assert not trained.panels["writing"].text.startswith("The Hatter")
    trained.request(Write("The Hatter", 1))
    assert trained.panels["writing"].text.startswith("The Hatter")


def test_a_run_that_comes_back_writes_from_the_present_prompt():
    driver = opened("")
    first = driver.control("step").work().run
    driver.open(setup_for("#/language?seed=1"), keep_earlier=True).request(Write("The Cat", 1))
    driver.open(setup_for("#/language"), run=first).request(Write("The Cat", 1))
    assert (driver.readouts["epoch"], driver.panels["writing"].text[:7]) == (100, "The Cat")


def test_a_short_text_is_learned_by_heart_and_stays_out_of_the_code():
    text = "Ünï " + tt.datasets.story()[5000:6100]
    driver = opened(f"source=own&epochs=1&text={quote(text)}", prompt="Ünï").train()
    assert "by heart" in driver.last.status
    assert driver.panels["writing"].text.startswith("Ünï")
    assert "Ünï" not in driver.panels["code"].text


def test_too_little_text_is_refused_with_its_length():
    assert "at least 1,000 characters" in opened("source=own&text=Hello").last.problems[""]


def test_a_text_of_one_character_is_refused_in_plain_words():
    assert "repeats one character" in opened(f"source=own&text={'a' * 1000}").last.problems[""]
