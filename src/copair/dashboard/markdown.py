"""A model's Markdown as a tree of a few harmless elements. HTML, links and images stay text."""

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from msgspec import Struct

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink", "reference"])
_KEPT = ("p", "ul", "ol", "li", "blockquote", "strong", "em", "hr", "table", "thead", "tbody", "tr", "th", "td")


class Element(Struct, frozen=True, omit_defaults=True):
    tag: str
    children: list["Element | str"]
    start: int | None = None
    """The first number of a list that does not begin at 1."""


def parse(text: str) -> list[Element | str]:
    return _children(SyntaxTreeNode(_PARSER.parse(text)))


def _children(parent: SyntaxTreeNode) -> list[Element | str]:
    return [part for node in parent.children for part in _converted(node)]


def _converted(node: SyntaxTreeNode) -> list[Element | str]:
    match node.type:
        case "heading":
            return [Element("h3", _children(node))]
        case "fence" | "code_block":
            return [Element("pre", [node.content])]
        case "code_inline":
            return [Element("code", [node.content])]
        case "softbreak" | "hardbreak":
            return ["\n"]
        case "strong" | "em" if node.markup.startswith("_"):  # more often a name, such as __init__.py
            return [node.markup, *_children(node), node.markup]
        case "ordered_list" if "start" in node.attrs:
            return [Element("ol", _children(node), start=int(node.attrs["start"]))]
    if node.tag in _KEPT:
        return [Element(node.tag, _children(node))]
    return _children(node) or [node.content]
