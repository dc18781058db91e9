"""Finds the random values that stand near a secret's name, in any language.

From each name, a short walk reads on to the end of its statement, or to where another name is given a value.
"""

import re
import string
from collections.abc import Iterator

from copair.base.secrets.layout import MARGIN, unescaped
from copair.base.secrets.randomness import Span, is_password, is_random

# Each name is a word in lower case, and what must hold after it.
NAMES = (
    ("key", r"(?!board|word|frame|code|map|sym|cloak|server|ed\b| ?id\b)(?<!public.key)(?<!publickey)(?<!recv-key)"),
    ("secret", r"(?!ar)"),
    ("token", r"(?!i[sz])"),
    ("pass", r"(?:w|phrase|code|(?<!bypass)(?<!compass)(?![a-z]))"),
    ("pw", r"(?:d|(?<![a-z]pw)\b)"),
    ("cred", r"(?:ential|s\b)"),
    ("auth", r"(?!or(?!i[sz]ation))"),
    ("bearer", r""),
    ("basic ", r"(?<![a-z]basic )"),
    ("session", r"(?=(?:id)?=)"),
    ("salt", r"(?![a-z])"),
    ("jwt", r""),
    ("hmac", r"(?=['\"]?\s?[:=])"),
    ("login", r"(?=['\"]?\s?[:=(])"),
    ("identified by", r""),
)
# After one of these, a short value is taken for a secret too.
_CERTAIN_NAME = (
    r"pass|pw|secret|cred|identified|authori[sz]ation|basic.?auth|login\b"
    r"|(?:api|app|access|auth|private|master|signing|encryption|licen[sc]e|refresh|bot|admin).?(?:key|token)|_token\b"
)
# The fields that hold the value of something whose name came before, and the fields that may stand in between.
_VALUE_FIELD = r"(?i)(?:\w*_)?(?:(?:default|string|parameter|secret|env)?_?(?:value|val)s?|default|fallback|content)"
_OTHER_FIELD = r"(?i)type|description|help|sensitive|required|nullable|secure|env|envvar|cast|alias"
_IDENTIFIER_FIELD = r"(?i).*(?:id|sha\d*|hash|sum|digest|integrity|commit|ref|rev|name|version|url|path)"

_SHORTEST_KEY = 16
_SHORTEST_PASSWORD = 8
_MOST_STEPS = 32
_MOST_LINE_BREAKS = 6
_REACH = 400

_REST_OF_NAME = r"""(?P<rest>[\w-]{0,40}+)(?:\0*["'`](?![\w+/]))?"""
_COMMENT = r"(?:\#|//)[ ](?:\S{1,80}[ ][^\n\0]{0,200}+|[A-Za-z.]{1,16}+(?!\w))?"
_TOKEN = rf"""(?x) [ \t\r\0]{{0,200}}+ (?:
    (?P<line_break> \n \0*+ {MARGIN} )
  | (?P<aside> (?: (?<=[(\[{{,=:][ ]) | (?<=[(\[{{,=:][ ][ ]) ) {_COMMENT} | (?:!!|&)[a-z]{{1,20}}(?=[ ]) )
  | (?P<label_quote> ["']? ) (?P<label> [A-Za-z_][\w.-]{{0,60}}+ ) \0*+ (?P=label_quote) [ ]{{0,40}}+
    (?: => | := | =(?!=) | :(?![:/=-]) )
  | (?P<quote> ["'`] ) (?P<quoted> (?![:,\]}})]|\$\{{) (?: (?!(?P=quote)) [^\s"\\\0] | \\\\ )++ ) \0*+ (?P=quote)
  | (?P<word> \w{{1,200}}+ )
  | (?P<mark> \{{[ ]?get;[\w; ]{{0,20}}\}} | <!\[CDATA\[ | </\w+> | <(?:value|string)>
           | <<[-~<]?["']?[A-Z]+["']? | \\u.... | \\. | [|>][-+] | :- | \S )
)"""
# An unquoted value either fills the rest of its line, and then may hold any symbol, or stops at punctuation.
_BARE_VALUES = (
    r"""[ \t\0]{0,80}+(?![\w.:>$&*!-]*[(\[{<]\S{0,200}[)\]}>,;:(\[{]\s)(?!\S{0,200}(?:[;&]\w{2,}=|</))"""
    r"""([^\s"'`\\\0()\[\]{}=:>.][^\s"'`\\\0]{7,200}+)(?<![,;)\]}>.])(?=\0*\r?(?:\n|\Z)|[ ]+\#)""",
    r"""[ \t\0]{0,80}+([\w+/=-]{200}|[\w+/][\w+/=.~!@#$%^*:|-]{6,200}[\w+/=!@#$%^*-](?![\w(\[]|\.\w))""",
)
_ANY_VALUE = r"""[ \t\0]*(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[^\s,]{0,40})"""
_BEFORE_BARE_VALUE = {"=", ":", ":-", ">", "|", "|-", ">-", "|+", "-", ",", "is", "<![CDATA[", "<value>", "<string>"}
_OPENS_NEXT_LINE = {*"=:([{,|>+\\?&.\"'`", "|-", ">-", "|+", "or", "</key>", "</name>"}
_CONTINUES_A_LINE = (
    r"""[ \t\r\0]*+(?:\n|\|\||\?|[=+.{]|or\b|<(?:value|string)>|["']?(?i:\w{0,9}value|default|type)\b)"""
)
# `"..." == password`, `"...".equals(password)`, or a value field above or before its name field.
_VALUE_BEFORE_NAME = (
    r"""["']([^\s"'\\\0]{8,200}+)\0*["'](?: ?[!=]==? ?|\.equals\(|[,;]? +(?:#|//) ?(?:\w+ )?)[\w.$]{0,40}\Z""",
    rf"""\bvalue\0*["']? ?[:=] ?\0*["']?([^\s"'\\\0]{{8,200}}+)[\0"',\r]*(?:\n{MARGIN})?[ \t\0]*"""
    r"""["']?(?:name|key)\0*["']? ?[:=] ?\0*["']?[\w.-]{0,40}\Z""",
)
# A text's shape has `a`, `A` and `0` for its letters and digits, and `!` for the symbols of passwords.
_SHAPE = bytes.maketrans(
    (string.ascii_letters + string.digits + "!@#$%^&*?").encode(), b"a" * 26 + b"A" * 26 + b"0" * 10 + b"!" * 9
)
_MAY_BE_RANDOM = re.compile(rb"0[aA!]|!0|[aA]![aA]|![aA]{1,9}0|aAa?A|aA0|[aA]00")


def find(text: str) -> Iterator[Span]:
    """Yield the span of each random value that belongs to a secret's name."""
    encoded = text.encode("ascii", "replace")
    lowered = encoded.lower().decode()
    names = sorted(_names_in(lowered))
    if not names:
        return
    shape = encoded.translate(_SHAPE)
    view = ""
    walked_to = 0
    next_random = -1
    for start, end in names:
        # Most names have nothing random anywhere near them, and this is much the quickest way to tell.
        reach_back = max(start - _REACH // 2, 0)
        if next_random < reach_back:
            found = _MAY_BE_RANDOM.search(shape, reach_back)
            if not found:
                return
            next_random = found.start()
        if next_random > end + _REACH or start < walked_to:
            continue
        view = view or unescaped(text)
        for span in _values_of_name(view, start, end):
            walked_to = max(walked_to, span[1])
            yield span


def _names_in(lowered: str) -> Iterator[Span]:
    for word, condition in NAMES:
        if (first := lowered.find(word)) >= 0:
            yield from (name.span() for name in re.compile(word + condition).finditer(lowered, first))


def _values_of_name(view: str, start: int, end: int) -> Iterator[Span]:
    if view[end - 1] == " ":
        end -= 1
    rest = re.compile(_REST_OF_NAME).match(view, end)
    assert rest
    before = re.split(r"[^\w-]", view[max(start - 30, 0) : start])[-1]
    name = before + view[start : rest.end("rest")]
    if len(name) >= _SHORTEST_KEY and "_" not in name and is_random(name):  # the word occurs in base64 by chance
        return
    walk = _Walk(view, rest.end(), name)
    for pattern in _VALUE_BEFORE_NAME:
        value = re.compile(pattern).search(view, max(start - _REACH // 2, 0), start)
        if value and walk.is_secret(value[1]):
            yield value.span(1)
    yield from walk.values()


def _end_of(pattern: str, view: str, start: int) -> int:
    """Return where a pattern ends that may match nothing."""
    match = re.compile(pattern).match(view, start)
    assert match
    return match.end()


class _Walk:
    """Reads the tokens after one name."""

    def __init__(self, view: str, position: int, name: str) -> None:
        self._view = view
        self._position = position
        self._is_certain = bool(re.search(_CERTAIN_NAME, name.lower()))
        self._previous = "=" if name.startswith("--") else ""
        """The last token, apart from line breaks. It is empty after the name, and after a value."""
        self._depth = 0
        self._steps = 0
        self._line_breaks = 0
        self._has_value = False
        self._may_be_bare = view.startswith((" ", "\t", "\0"), position)
        self._may_be_type = True
        self._in_mapping = False

    def is_secret(self, value: str) -> bool:
        if len(value) >= _SHORTEST_KEY and is_random(value):
            return True
        return self._is_certain and len(value) >= _SHORTEST_PASSWORD and is_password(value)

    def values(self) -> Iterator[Span]:
        """Yield the span of each secret value. One name can have several, as in a list or a diff."""
        tokens = re.compile(_TOKEN)
        while self._steps < _MOST_STEPS:
            self._steps += 1
            if value := self._bare_value():
                yield self._take(value, end=value[1])
                continue
            token = tokens.match(self._view, self._position)
            if token and token["quoted"] and self._is_secret_string(token["quoted"]):
                yield self._take(token.span("quoted"), token.end())
            elif token and token["label"] and self._is_compared_secret(token):
                yield self._take(token.span("label"), token.end())
            elif not token or not self._step_over(token):
                return

    def _is_secret_string(self, value: str) -> bool:
        is_setting = re.match(r"[A-Za-z_-]{3,}=[^=]", value)  # its own name decides
        return not is_setting and self.is_secret(value)

    def _is_compared_secret(self, token: re.Match[str]) -> bool:
        """Tell whether what reads as a field's name is a secret before a colon, as in `if token == "...":`."""
        return bool(token["label_quote"]) and self._previous in ("=", "?") and self.is_secret(token["label"])

    def _bare_value(self) -> Span | None:
        if self._may_be_bare:
            for pattern in _BARE_VALUES:
                value = re.compile(pattern).match(self._view, self._position)
                if value and self._is_secret_string(value[1]):
                    return value.start(1), _end_of(r"[\w+/=-]*", self._view, value.end())
        return None

    def _take(self, value: Span, end: int) -> Span:
        self._position = end
        self._previous = ""
        self._steps = self._line_breaks = 0
        self._has_value = True
        self._may_be_bare = self._may_be_type = False
        return value

    def _step_over(self, token: re.Match[str]) -> bool:
        """Move past a token, and tell whether what follows can still belong to the name."""
        self._position = token.end()
        if token["line_break"]:
            return self._enter_line()
        if token["aside"]:  # a comment, or a tag or anchor of YAML
            return True
        if token["label"]:
            return self._enter_field(token["label"], is_assignment=token[0].endswith("="))
        text = token["mark"] or token["word"] or "string"
        is_first = self._previous in ("", ":", "=", "]", "?", "+", ">")
        self._may_be_bare = text in _BEFORE_BARE_VALUE and (is_first or text in (":-", "<value>", "<string>"))
        if token["word"] and text[0].isupper() and self._previous in ('"', "'", "`", ":"):
            self._may_be_bare = self._is_certain  # after a scheme, as in `Authorization: Bot ...`
        if text.startswith("<<"):
            text = "|"
        if token["quoted"] or text in ("=", ",", "(", "{"):
            self._may_be_type = False
        self._depth += (text in ("(", "[")) - (text in (")", "]"))
        self._previous = text
        if text == "," and self._depth < 0:  # the name was inside an earlier item of a list
            return False
        return text not in (";", "}") and not (text.startswith("</") and text not in _OPENS_NEXT_LINE)

    def _enter_line(self) -> bool:
        follows_value = self._has_value and not self._previous
        is_open = follows_value or self._previous in _OPENS_NEXT_LINE
        self._line_breaks += 1
        self._position = _end_of(rf"(?:[ \t\0]{{0,200}}+{_COMMENT})?", self._view, self._position)
        self._may_be_type = False
        self._may_be_bare = is_open and self._previous not in (",", ".", "(", "{", "[")
        if self._line_breaks > _MOST_LINE_BREAKS:
            return False
        return is_open or bool(re.compile(_CONTINUES_A_LINE).match(self._view, self._position))

    def _enter_field(self, label: str, is_assignment: bool) -> bool:
        if re.fullmatch(_OTHER_FIELD, label) and not self._may_be_type:
            self._position = _end_of(_ANY_VALUE, self._view, self._position)
            self._previous, self._may_be_bare = ",", False
            return True
        is_type = self._may_be_type and is_assignment
        opens_mapping = self._previous == "{" or (self._previous == ":" and self._line_breaks > 0)
        is_entry = opens_mapping or (self._in_mapping and self._has_value and self._previous in ("", ","))
        self._in_mapping = self._is_certain and is_entry and not re.fullmatch(_IDENTIFIER_FIELD, label)
        self._previous, self._may_be_bare, self._may_be_type = "=", True, False
        return is_type or self._in_mapping or bool(re.fullmatch(_VALUE_FIELD, label))
