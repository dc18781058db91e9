"""Takes the pictures out of a Jupyter notebook, and leaves every other line at its number."""

import json
import re

LEFT_OUT = "[picture left out]"
# Inside a JSON string a quotation mark is escaped, so nothing in a cell's source can match.
_PICTURE_KEY = re.compile(
    r'(?<!\\)"(?:(?:image|video|audio)/[\w.+-]+|application/(?:pdf|vnd\.(?:plotly|vega)[\w.+-]+))"\s*:\s*'
)
_EMBEDDED_PICTURE = re.compile(r"(data:(?:image|video|audio)/[\w.+-]+;base64,)[A-Za-z0-9+/=]{200,}")


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def without_pictures(text: str) -> str:
    """Return a notebook without the pictures in its outputs, attachments and Markdown. It need not be valid."""
    decoder = json.JSONDecoder()
    pieces = []
    position = 0
    while key := _PICTURE_KEY.search(text, position):
        pieces.append(text[position : key.end()])
        try:
            _, position = decoder.raw_decode(text, key.end())
        except (ValueError, RecursionError):
            position = key.end()
        else:
            pieces.append(f'"{LEFT_OUT}"' + "\n" * text.count("\n", key.end(), position))
    pieces.append(text[position:])
    return _EMBEDDED_PICTURE.sub(rf"\1{LEFT_OUT}", "".join(pieces))
