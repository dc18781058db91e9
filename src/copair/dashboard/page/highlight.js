// Colours one line of code. A line is read alone, so a diff of any size costs the same for each line.

import { h } from "./dom.js";

const LONGEST_LINE = 500;
const KEYWORDS = `and as async await break case catch class const continue def defer do elif else end enum except export
  extends false False fi finally fn for from func function if impl import in interface is lambda let match mut new nil
  None not null or package private pub public raise return self static struct switch then this throw true True try
  type use var void while with yield`.split(/\s+/);
const STRING = /""".*?(?:"""|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/.source;
const LANGUAGES = [
  [/\.(pyi?|rb|sh|bash|pl|r|exs?|toml|ya?ml)$|(^|\/)(Makefile|Dockerfile)$/, /(?<!\S)#.*/],
  [/\.([cm]?[jt]sx?|json|go|rs|java|kt|swift|scala|php|cs|c|h|cc|[ch]pp|dart|zig)$/, /\/\/.*|\/\*.*?(?:\*\/|$)/],
  [/\.(sql|lua|hs)$/, /--.*/],
].map(([names, comment]) => [names, tokensWith(comment)]);

function tokensWith(comment) {
  const words = `(?<keyword>\\b(?:${KEYWORDS.join("|")})\\b)|(?<numeral>\\b\\d[\\w.]*)`;
  return new RegExp(`(?<comment>${comment.source})|(?<string>${STRING})|${words}`, "g");
}

export function highlighterFor(path) {
  const tokens = LANGUAGES.find(([names]) => names.test(path))?.[1];
  return (text) => {
    if (!tokens || text.length > LONGEST_LINE) return text;
    const pieces = [];
    let end = 0;
    for (const match of text.matchAll(tokens)) {
      const kind = Object.keys(match.groups).find((name) => match.groups[name]);
      pieces.push(text.slice(end, match.index), h(`span.${kind}`, match[0]));
      end = match.index + match[0].length;
    }
    return [...pieces, text.slice(end)].filter(Boolean);
  };
}
