"""Saving a table that the engine has written, and saying what it came from."""

from tabtrain.routes.table.messages import Offered
from tabtrain.studio.page.files import file_stem, without_ending
from tabtrain.studio.page.section import Section


async def save_table(section: Section, offered: Offered, source: str, ending: str) -> str:
    """Returns the notice to show."""
    name = f"{file_stem(without_ending(source))}_{ending}{offered.suffix}"
    await section.save_offer(name)
    facts, said = section.panel("facts"), [f"Downloaded {name}.", offered.summary]
    if facts and facts.outdated:
        said.append("The model is out of date.")
    if facts and facts.leaks:
        said.append("The model may rest on a leak.")
    return " ".join(said)
