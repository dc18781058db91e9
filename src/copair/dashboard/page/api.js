// Asking the server. An answer is kept until the board or the jobs that it is about have changed.

export const PAGE_SIZE = 50;
const MOST_KEPT = 500;
const kept = new Map();
let askedAt = 0;
// The token stays in the page's address, so that a bookmark holds it. A relay's page has none.
const token = new URLSearchParams(location.search).get("token");

export function addressOf(question, params = {}) {
  return `api/${question}?${new URLSearchParams(Object.entries({ ...params, token }).filter(([, value]) => value))}`;
}

export function ask(question, params = {}) {
  const address = addressOf(question, params);
  if (!kept.has(address)) {
    if (kept.size >= MOST_KEPT) kept.delete(kept.keys().next().value);
    askedAt = performance.now();
    const answer = request(address).then((response) => response.json());
    kept.set(address, { answer, about: question.startsWith("job") ? "jobs" : params.board });
    answer.catch(() => kept.delete(address));
  }
  return kept.get(address).answer;
}

// The first `count` pages as one answer. The list can shift between two of them, so repeats are dropped.
export async function askPages(question, params, count, keyOf = null) {
  const offsets = Array.from({ length: count }, (_, index) => index * PAGE_SIZE);
  const pages = await Promise.all(offsets.map((offset) => ask(question, { ...params, offset })));
  const items = pages.flatMap((page) => page.items);
  return {
    ...pages[0],
    pages,
    items: keyOf ? [...new Map(items.map((item) => [keyOf(item), item])).values()] : items,
    hasMore: count * PAGE_SIZE < pages[0].total,
  };
}

export function lastAsked() {
  return askedAt;
}

export function answersWithin(milliseconds) {
  const response = fetch(addressOf("boards"), { signal: AbortSignal.timeout(milliseconds) });
  return response.then(() => true).catch(() => false);
}

export function forget(subject = null) {
  for (const [address, { about }] of kept) if (subject === null || about === subject) kept.delete(address);
}

// A browser stores a download's address with the file, so a plain link would pass the token on with it.
export async function download(question, name) {
  const response = await request(addressOf(question));
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function request(address) {
  const response = await fetch(address).catch(() => {
    throw new Error("The dashboard does not answer. Start it again with `copair dashboard`.");
  });
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}
