"""Character encoding detection: Unicode by its byte order mark or by trial, and else chardet."""

import codecs
import re
from dataclasses import replace

from tabtrain.assumptions import Alternative, Assumption, Question
from tabtrain.errors import Option, TabtrainError
from tabtrain.words import quoted

_WESTERN = "cp1252"
_LATIN = (_WESTERN, "cp1250", "cp1254", "cp1257", "iso8859-2", "mac-roman")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_WORD_WITH_ACCENT = re.compile(rb"[@-\x7f]{0,20}+[\x80-\xff][@-\xff]*+")
_HEAD_START = 0.012  # of chardet's confidence, for Western text, which a few accents hardly tell
_CLEAR_LEAD = 2  # times the next confidence; with less, the user is asked


def _legacy_encoding(data: bytes, notes: list[str]) -> str:
    """The likeliest. Digits and separators mislead chardet, so it sees only words with accents."""
    import chardet

    start = max(len(data) - len(data.lstrip(bytes(range(128)))) - 100, 0)
    stop = data.find(b"\n", start + 2**20) % (len(data) + 1)
    words = [*dict.fromkeys(_WORD_WITH_ACCENT.findall(data, start, stop))][:1000]
    sample = b" ".join(words)
    # In other scripts, such bytes come in runs.
    tried = _LATIN + _OTHER_SCRIPTS * bool(re.search(rb"[\x80-\xff]{2}", sample))
    found = chardet.detect_all(sample, True, compat_names=False, include_encodings=tried)
    names = {sample.decode(name, "replace"): name for name in reversed(tried)}  # one per reading
    scores = dict.fromkeys(names.values(), 0.0)
    for each in reversed(found):
        scores[names[sample.decode(each["encoding"] or _WESTERN, "replace")]] = each["confidence"]
    scores[_WESTERN] += _HEAD_START
    garbled = {name for text, name in names.items() if re.search("[\x80-\x9f\ufffd]", text)}
    best, *others = sorted(scores, key=lambda name: (name in garbled, -scores[name]))[:3]
    word = max(words, key=lambda w: len({w.decode(n, "replace") for n in (best, *others)}))
    first, *answers = [
        Alternative(f"{quoted(word.decode(name, 'replace'))}, as in {name}", {"encoding": name})
        for name in (best, *others)
    ]
    if best != _WESTERN and scores[best] < _CLEAR_LEAD * scores[others[0]]:
        asked = "The file does not name its encoding. Which spelling is right?"
        notes.append(Question(asked, [first, *answers]))
    else:
        evidence = f"words such as {quoted(word.decode(best, 'replace'))} read best that way"
        changes = (replace(each, label=f"read {each.label}") for each in answers)
        notes.append(Assumption("encoding", f"The text is read as {best}", evidence, *changes))
    return best


def to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> tuple[bytes, str]:
    """The same text in UTF-8, and the encoding that it was in."""
    if encoding:
        try:
            return data.decode(encoding).encode(errors="replace"), codecs.lookup(encoding).name
        except (LookupError, ValueError) as error:
            cause = f"The file cannot be read as {quoted(encoding)}. Give another encoding"
            examples = ", such as utf-8, windows-1252 or utf-16."
            raise TabtrainError(cause, Option("encoding"), examples) from error
    if data.isascii():  # already UTF-8, so spare the import and two copies
        return data, "utf-8"
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # a note says what it would log
    decoded = UnicodeDammit(data, user_encodings=["utf-8"])
    found = str(decoded.original_encoding)
    if not found.startswith("utf") or decoded.contains_replacement_characters:
        found = _legacy_encoding(data, notes)
        return data.decode(found, "replace").encode(), found
    text = decoded.unicode_markup or ""
    return (data if found == "utf-8" else text.encode(errors="replace")), found
