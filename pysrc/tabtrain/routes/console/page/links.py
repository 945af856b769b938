"""A notebook in an address: ?code= for one cell of code, and ?cells= for any other."""

import json
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from urllib.parse import quote, unquote

from tabtrain.errors import TabtrainError
from tabtrain.page.address import query_of
from tabtrain.routes.console.page.notebook import Notebook, from_json, one_cell

LONGEST_LINK = 200_000  # characters, once decoded
_TOO_LONG = (
    f"The code in this link is over {LONGEST_LINK:,} characters long, so it was not opened. "
    "Ask its sender for a file."
)


def published_address(name: str) -> str:
    return f"#/console?notebook={quote(name, safe='')}"


def published_name(address: str) -> str:
    return unquote(query_of(address).get("notebook", "")).removesuffix(".ipynb")


def address_of(notebook: Notebook) -> str:
    """Without its outputs, which may show the user's data."""
    code = notebook.plain_code
    text = code or json.dumps(notebook.to_json(with_outputs=False), separators=(",", ":"))
    if len(text) > LONGEST_LINK:
        raise TabtrainError("This notebook is too long for a link. Download it and send the file.")
    if code:
        return f"#/console?code={quote(code, safe='', errors='replace')}"
    packed = urlsafe_b64encode(zlib.compress(text.encode(), 9))
    return f"#/console?cells={packed.decode().rstrip('=')}"


def linked_notebook(address: str) -> Notebook | None:
    query = query_of(address)
    if spelled := query.get("code"):
        # One character takes up to twelve to spell.
        if len(spelled) > 12 * LONGEST_LINK or len(code := unquote(spelled)) > LONGEST_LINK:
            raise TabtrainError(_TOO_LONG)
        return one_cell(code)
    if not (packed := query.get("cells")):
        return None
    try:
        text = zlib.decompressobj().decompress(urlsafe_b64decode(packed + "=="), LONGEST_LINK + 1)
        if len(text) <= LONGEST_LINK:
            return from_json(json.loads(text))
    except (ValueError, RecursionError, zlib.error):
        raise TabtrainError(
            "The notebook in this link is damaged. The link may have been cut short, so ask its "
            "sender for a file."
        ) from None
    raise TabtrainError(_TOO_LONG)
