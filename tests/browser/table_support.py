"""Driving the table page."""

import csv
import io
import random
from contextlib import contextmanager
from pathlib import Path


def shop_csv(rows=80, names=("size", "colour", "price"), colours=("red", "blue", "teal")):
    draw, text = random.Random(0), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(names)
    for row in range(rows):
        size = round(draw.uniform(0, 10), 2)
        writer.writerow(
            [size, colours[row % 3], round(2 * size + 3 * (row % 3) + draw.gauss(0, 1), 2)]
        )
    return text.getvalue().encode()


def rows_of(data, separator=","):
    text = io.StringIO(data.decode("utf-8-sig"), newline="")
    return list(csv.DictReader(text, delimiter=separator))


@contextmanager
def dialogs(tab, accept=True):
    """Answers every dialog, and gives the list of their kinds."""
    seen = []

    def answer(dialog):
        seen.append(dialog.type)
        (dialog.accept if accept else dialog.dismiss)()

    tab.page.on("dialog", answer)
    yield seen
    tab.page.remove_listener("dialog", answer)


def go(tab, *names):
    """Open a step, and then a view within it."""
    for name in names:
        tab.page.locator(f"[role=tab][data-tab={name}]").click()


def pick(tab, name, data, picker="Choose a file", settle=True):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    tab.page.get_by_label(picker, exact=True).set_input_files(file)
    if settle:
        tab.settle()


def drop(tab, name, content, onto="[data-part=source] .zone"):
    """`content` is JavaScript for the parts of a File."""
    tab.page.locator(onto).evaluate(
        f"""(node, name) => {{
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File({content}, name));
            const options = {{ dataTransfer, bubbles: true, cancelable: true }};
            node.dispatchEvent(new DragEvent("drop", options));
        }}""",
        name,
    )


def paste(tab, text):
    tab.page.evaluate(
        """(text) => {
            const event = new Event("paste", { bubbles: true, cancelable: true });
            event.clipboardData = new DataTransfer();
            event.clipboardData.setData("text/plain", text);
            document.body.dispatchEvent(event);
        }""",
        text,
    )
    tab.settle()


def choose(tab, label, value):
    tab.page.get_by_role("combobox", name=label, exact=True).first.select_option(value)
    tab.settle()


def train(tab):
    tab.train()
    tab.settle()
    return tab.panel("headline")


def saved_by(tab, action):
    """The bytes of the file that an action makes the page save."""
    if tab.page.context.browser.browser_type.name == "firefox":
        return _blob_made_by(tab, action)
    with tab.page.expect_download() as saving:
        action()
    tab.settle()
    return Path(saving.value.path()).read_bytes()


def _blob_made_by(tab, action):
    """Playwright is not told when a stock Firefox saves a blob."""
    tab.page.evaluate(
        """() => {
            const make = URL.createObjectURL;
            URL.createObjectURL = (blob) => (URL.createObjectURL = make)((window.saved = blob));
            window.saved = null;
        }"""
    )
    action()
    tab.page.wait_for_function("() => saved !== null")
    tab.settle()
    return bytes(tab.page.evaluate("async () => [...new Uint8Array(await saved.arrayBuffer())]"))


def download(tab, button):
    go(tab, "keep")
    return saved_by(tab, lambda: tab.press(button))


def predict_file(tab, data, name="rows.csv"):
    go(tab, "predict", "file")
    return saved_by(tab, lambda: pick(tab, name, data, "Predict a file"))


def cards(tab):
    """By column: its kind, whether it is ticked, and the text under its histogram."""
    return tab.page.locator(".column:not([hidden])").evaluate_all(
        """(cards) => Object.fromEntries(cards.map((card) => [
            card.querySelector(".name").title,
            [card.querySelector("select").value, card.querySelector("input").checked,
             card.querySelector("p").textContent.trim().replace(/ +/g, " ")]]))"""
    )


def trouble(tab, part):
    return tab.text(f"[data-part={part}] .trouble")
