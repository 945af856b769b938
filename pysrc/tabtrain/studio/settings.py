"""What the routes declare: a sample, a model of the site's, and the ways to read a sheet."""

import re

from tabtrain.protocol.settings import Choice, Setting

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16-le": "UTF-16",
    "windows-1252": "Western (Windows)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (simplified)",
    "cp950": "Chinese (traditional)",
    "cp949": "Korean",
}
_SEPARATORS = {
    ",": "Commas",
    ";": "Semicolons",
    "\t": "Tabs",
    "|": "Bars",
    ":": "Colons",
    " ": "Spaces",
}
_CHOICES = {
    "encoding": ("Encoding", _ENCODINGS),
    "separator": ("Separator", _SEPARATORS),
    "header": ("Header", {"yes": "The first row is names", "no": "No names"}),
    "stack": ("Tables with the same columns", {"yes": "Read as one", "no": "Keep apart"}),
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "date_order": ("Date order", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
}
# The fact "reading", for the template: each option's label and choices.
READING = {
    name: (label, {"": "Automatic"} | options) for name, (label, options) in _CHOICES.items()
}


class _SampleName(Setting):
    """Which samples exist is known only to the built site."""

    expects = "a name of at most 255 characters"

    def parse(self, text: str) -> str:
        if len(text) > 255:
            raise self.refuse(text)
        return text


class ModelChoice(Choice):
    """One of its options, or the name of a file in the site's models/ folder."""

    def parse(self, text: str) -> str:
        is_file_name = re.fullmatch(r"\w[\w .+&()-]{0,200}", text)
        return text if is_file_name else super().parse(text)


SAMPLE = _SampleName("sample", "The sample", "")
