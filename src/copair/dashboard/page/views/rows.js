import { askPages } from "../api.js";
import { h } from "../dom.js";
import { empty, heading, more, number, prose } from "../parts.js";
import { link } from "../route.js";

export async function rows({ board, params, pages }) {
  const list = await askPages("rows", { board, table: params.table }, pages);
  const tab = ([table, size]) =>
    h(
      "a",
      { href: link("rows", { table }), "aria-current": table === list.table && "true" },
      table,
      h("small", number(size)),
    );
  const cell = (value) => h("td", value === null ? h("span.absent", "NULL") : prose(value, 120));
  const table = h(
    "table.stored",
    h(
      "thead",
      h(
        "tr",
        list.columns.map((name) => h("th", { scope: "col" }, name)),
      ),
    ),
    h(
      "tbody",
      list.items.map((row) => h("tr", row.map(cell))),
    ),
  );
  const region = { tabindex: 0, role: "region", "aria-label": `Table ${list.table}`, "data-key": list.table };
  return [
    heading("Stored rows", "The board's tables, as they are stored."),
    h("div.tabs", Object.entries(list.tables).map(tab)),
    h("section.card", list.total ? h("div.scroller.tall", region, table, more(list)) : empty("There are no rows.")),
  ];
}
