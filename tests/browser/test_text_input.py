"""Free text in the browser, whose numpy has 32-bit indices."""

from tests.browser.table_support import go, pick
from tests.tables.test_text import messages


def test_the_page_learns_from_free_text(tab):
    tab.open("#/table")
    go(tab, "data")
    pick(
        tab, "messages.csv", messages(240, 1, "Cyrillic", topics=3)[0].to_csv(index=False).encode()
    )
    tab.train()
    tab.settle()
    assert tab.value("accuracy") > 0.8
