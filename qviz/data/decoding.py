"""The encoding of a text file. chardet finds it, but a table has too few letters to be shown to it whole."""

import re

from qviz.data.cells import AmbiguousTable

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp932", "gb18030", "cp949", "big5", "koi8-r"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
"""Those that spreadsheets save in. Offered every encoding, chardet reads "°C" as Urdu."""
_WEIGHTS = {"cp1252": 2, "gb18030": 2, "cp1257": 0.7}
"""How common an encoding is counts too, beside chardet's confidence."""
_UNIT = re.compile("[A-Za-z_]*[°µ][A-Za-z]+|[a-z]*m[²³]".encode("cp1252"))
"""Units such as °C and m² are in no language, and chardet takes them for Korean."""
_CLEAR_LEAD = 1.5
"""The best encoding must score this many times more than any that gives other letters."""


def find_encoding(data: bytes) -> str:
    """Return the encoding of `data`, or raise `AmbiguousTable` with a word that two likely ones differ on."""
    # UTF-16 and files that are no text hold zero bytes, and need no help.
    if b"\0" not in data:
        if data.isascii():
            return "utf-8"
        # Figures and repeats would drown the few letters that tell, so chardet sees each word once.
        start = max(next(re.finditer(rb"[\x80-\xff]", data)).start() - 200, 0)
        words = dict.fromkeys(re.findall(rb"[@-\xff]+", data[start : start + 20_000]))
        data = b" ".join(word for word in words if not _UNIT.fullmatch(word))
        if data.isascii():
            return "cp1252"

    import chardet

    found = chardet.detect_all(data, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False)
    if not found[0]["encoding"]:
        raise ValueError(f"This is {found[0]['mime_type']}, not a table. Save it as CSV, TSV or xlsx.")
    scores = {str(one["encoding"]): one["confidence"] for one in found}
    scores = {name: score * _WEIGHTS.get(name, 1) for name, score in scores.items()}
    best, *rivals = sorted(scores, key=scores.__getitem__, reverse=True)
    for rival in (name for name in rivals if _CLEAR_LEAD * scores[name] > scores[best]):
        for word in data.split():
            one, other = word.decode(best, "replace")[:40], word.decode(rival, "replace")[:40]
            if one != other:
                cause = f'The text may read {one!r} (encoding "{best}") or {other!r} ("{rival}").'
                raise AmbiguousTable(f"{cause} Set encoding, or save the table as UTF-8.", "encoding")
    return best
