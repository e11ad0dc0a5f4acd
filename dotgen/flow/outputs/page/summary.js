// Under the panel: the model's summary, or the rewrites of a diff.

const MOST_TYPES = 8; // rows, before a button shows the rest
const INDENT = 12; // pixels for each level of modules

function summaryRow(row) {
  const module = row.module && modules.get(spelled(row.module));
  const op = ops[row.op],
    isType = opsByType.has(row.type);
  const target = () =>
    module ? moduleAddress(module) : op ? opAddress(op) : typeAddress(row.type);
  const name = module || op || isType ? html("a", { href: target() }, row.name) : row.name;
  const heading = html("th", { scope: "row", title: row.note }, name, quiet(row.note));
  heading.style.paddingLeft = `${INDENT * (row.depth ?? 0)}px`;
  return html(
    "tr",
    {},
    heading,
    row.cells.map(([text, share]) => {
      const cell = html("td", { title: share ? `${(100 * share).toFixed(1)}%` : null }, text);
      cell.style.setProperty("--share", `${100 * share}%`);
      return cell;
    }),
  );
}

function summaryTable(title, rows, most = Infinity) {
  const body = html("tbody", {}, rows.slice(0, most).map(summaryRow));
  function showAll() {
    refill(body, rows.map(summaryRow));
    body.children[most].querySelector("a")?.focus();
  }
  if (rows.length > most) {
    const more = html("button", { click: showAll }, `${rows.length - most} more`);
    body.append(html("tr", {}, html("th", {}, more)));
  }
  const headings = [title, ...data.summary.metrics].map(text => html("th", { scope: "col" }, text));
  return rows.length > 0 && html("table", {}, html("thead", {}, html("tr", {}, headings)), body);
}

function modelSummary(summary) {
  const terminal = ([name, type]) => {
    const op = opsByKey.get(opKey(entry, name)) ?? ops.find(other => other.name === name);
    return [op ? html("a", { href: opAddress(op) }, name) : name, quiet(type)];
  };
  const isAmount = text => !text.startsWith("not counted");
  return [
    html("h2", {}, "Summary", quiet(summary.about)),
    chips(summary.totals.filter(isAmount)),
    summary.totals.filter(text => !isAmount(text)).map(text => quiet(text)),
    summaryTable("Modules", summary.modules),
    summaryTable("Costliest ops", summary.costliest),
    summaryTable("Op types", summary.types, MOST_TYPES),
    section("Inputs", list(summary.inputs, terminal)),
    section("Outputs", list(summary.outputs, terminal)),
  ];
}

function rewriteList(rewrites) {
  const item = ({ times, about, view }) => [
    times > 1 && html("b", {}, `× ${times}`),
    viewLink(views[view]),
    quiet(about),
  ];
  return [
    html("h2", {}, rewrites.length ? "Rewrites" : "No changes"),
    list(rewrites, item, Infinity),
  ];
}

const KEYS = [
  ["/", "search"],
  ["Tab, arrows", "move between boxes; with none chosen, arrows pan"],
  ["Enter", "open or select"],
  ["Esc", "clear the selection, then go up"],
  ["[ ]", "previous or next instance"],
  ["+ − 0", "zoom in, zoom out, fit"],
];

function fillSummary() {
  refill(
    byId("summary"),
    data.rewrites ? rewriteList(data.rewrites) : modelSummary(data.summary),
    section(
      "Keys",
      html(
        "dl",
        {},
        KEYS.map(([key, use]) => [html("dt", {}, key), html("dd", {}, use)]),
      ),
    ),
  );
}
