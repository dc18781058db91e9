// The address after # holds the view, the board and the filters, so that each can be bookmarked.

export function currentRoute() {
  const [, view, query] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return { view: view || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(view, params = {}) {
  const all = Object.entries({ board: currentRoute().params.board, ...params });
  const query = String(new URLSearchParams(all.filter(([, value]) => value)));
  return `#/${view}${query && `?${query}`}`;
}

const lastAddresses = new Map();

export function rememberAddress() {
  lastAddresses.set(link(currentRoute().view), location.hash);
}

// The way back to a list, with the filters that it had.
export function lastLink(view) {
  return lastAddresses.get(link(view)) || link(view);
}
