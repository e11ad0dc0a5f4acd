// The panel: all that is known about the selected op, or else about the module or the view.

const MOST_LISTED = 12; // items of a list, before a button shows the rest

const section = (title, ...content) =>
  content.flat().some(Boolean) && [html("h3", {}, title), content];

function list(items, make, most = MOST_LISTED) {
  const item = thing => html("li", {}, make(thing));
  const made = html("ul", {}, items.slice(0, most).map(item));
  function showAll() {
    refill(made, items.map(item));
    made.children[most].querySelector("a")?.focus();
  }
  if (items.length > most) {
    made.append(html("li", {}, html("button", { click: showAll }, `${items.length - most} more`)));
  }
  return items.length > 0 && made;
}

const chips = texts =>
  texts.length > 0 &&
  html(
    "p",
    { class: "chips" },
    texts.map(text => html("span", {}, text)),
  );

const opsOf = (numbers = []) => numbers.map(number => ops[number]);

const quiet = (...parts) => html("small", {}, parts.filter(Boolean).join(" · "));

function opLink(op, ...about) {
  const link = html("a", { href: opAddress(op), class: op.change }, op.name || op.id);
  return [link, quiet(op.type, ...about)];
}

const viewLink = (view, text = view.title) =>
  html("a", { href: address({ view: view.number }) }, text);

/** A menu with a button on each side, to go through the instances of a repeat or a type. */
function chooser(label, count, at, textOf, addressOf) {
  const go = to => {
    if (to >= 0 && to < count) visit(addressOf(to), true);
  };
  const options = Array.from({ length: count }, (_, number) =>
    html("option", { selected: number === at ? "" : null }, textOf(number)),
  );
  // These keep the focus when the page is drawn again, so none is ever disabled.
  const step = (by, text, name) =>
    html(
      "button",
      {
        "aria-label": `${name} ${label}`,
        "aria-disabled": String(!options[at + by]),
        click: () => go(at + by),
      },
      text,
    );
  const change = event => go(event.target.selectedIndex);
  return html(
    "span",
    { class: "chooser" },
    step(-1, "‹", "Previous"),
    html("select", { "aria-label": label, change }, options),
    step(1, "›", "Next"),
  );
}

function opChooser(label, among, op, addressOf) {
  const textOf = at => `${at + 1} of ${among.length}: ${among[at].name || among[at].id}`;
  return html(
    "p",
    {},
    chooser(label, among.length, among.indexOf(op), textOf, at => addressOf(among[at])),
  );
}

function whereIs(op, box) {
  if (op.role === "cut") return quiet("The graph goes on here, outside what this page was given.");
  if (!op.home) {
    return quiet(
      data.rewrites && !op.change
        ? "Unchanged, and away from every change, so it is in no picture."
        : "No picture of this page has it.",
    );
  }
  const isBetter = !box || data.rewrites || (op.home.how === ALONE && box.ops?.length !== 1);
  if (op.home.view !== current.view.number && isBetter) {
    const href = address({ view: op.home.view, op });
    return html("p", {}, "Shown in ", html("a", { href }, views[op.home.view].title));
  }
  if (!box?.opens && op.home.how !== INSIDE) return null;
  const inner = box?.opens && views[box.opens[Math.max(box.ops?.indexOf(op.number) ?? 0, 0)]];
  return html(
    "p",
    {},
    op.home.how === INSIDE && "It goes with the marked box. ",
    inner && viewLink(inner, `Open the ${counted(inner.size, "op")} in the box`),
  );
}

function describeOp(op, box) {
  const inputs = inputsOf(op),
    module = modules.get(spelled(op.scope));
  const input = ({ producer, index, slot }) => [
    html("b", {}, slot),
    opLink(producer, index > 0 && `result ${index}`, outputsOf(producer)[index]?.type),
  ];
  const rows = [
    ["id", op.id],
    op.name && ["name", op.name],
    op.func !== entry && ["function", op.func],
    op.scope && ["module", html("a", { href: module && moduleAddress(module) }, op.scope)],
    ...op.field("rows").map(row => pool[row]),
  ];
  const isConstant = ({ producer }) => producer.role === "constant";
  const inRepeat = other => address({ view: current.view.number, op: other });
  const body = ([purpose, name, view]) => [
    html("b", {}, purpose),
    view === null ? name : viewLink(views[view], name),
  ];
  return [
    html(
      "a",
      { class: "close", href: address({ view: current.view.number }), "aria-label": "Close" },
      "×",
    ),
    html("h2", { class: op.change }, op.type, quiet(op.change, op.role !== "op" && op.role)),
    current.byType
      ? opChooser("op of this type", opsByType.get(op.type), op, other => opAddress(other, true))
      : box?.ops?.length > 1 &&
        box.ops.includes(op.number) &&
        opChooser("instance of this op", opsOf(box.ops), op, inRepeat),
    chips(pool[op.field("costs")]),
    whereIs(op, box),
    html(
      "dl",
      {},
      rows.filter(Boolean).map(([key, text]) => [html("dt", {}, key), html("dd", {}, text)]),
    ),
    section(
      "Changes",
      list(pool[op.field("changes")], text => text),
    ),
    section("Runs", list(pool[op.field("bodies")], body)),
    section(
      "Inputs",
      list(
        inputs.filter(found => !isConstant(found)),
        input,
      ),
    ),
    section("Weights and constants", list(inputs.filter(isConstant), input)),
    section(
      "Results",
      list(outputsOf(op), ({ name, type, notes }) => [type || "?", quiet(name, notes)]),
    ),
    section(
      "Used by",
      list(op.users, user => opLink(user)),
    ),
  ];
}

function describeView(view) {
  const caption = pool[view.caption] ?? [];
  const apart = views.filter(other => other.isApart && other.parent === view.number);
  const leftOut = view.parent === null ? views.filter(other => other.flags).length : 0;
  return [
    view.parent !== null && [
      html("h2", {}, view.title, quiet(counted(view.size, data.rewrites ? "changed op" : "op"))),
      chips(pool[view.costs] ?? []),
    ],
    leftOut > 0 &&
      html(
        "p",
        { class: "warning" },
        `A page holds ${counted(data.mostViews, "view")}, so this one leaves out ${leftOut} more `,
        "and what is inside them. Each says how to get it, and the search still finds every op.",
      ),
    section(
      "Inputs come from",
      list(opsOf(view.sources), op => opLink(op, outputsOf(op)[0]?.type)),
    ),
    section(
      "Results go to",
      list(opsOf(view.users), op => opLink(op)),
    ),
    section(
      "Also inside",
      list(apart, o => [viewLink(o), quiet(counted(o.size, "op"))]),
    ),
    view.parent === null &&
      views.length > 1 &&
      html("p", {}, "Click a folded box or a repeat to open it, and an op for its details."),
    caption.length > 0 &&
      html(
        "p",
        {},
        caption.map(line => quiet(line)),
      ),
  ];
}

function describeModule(module) {
  const inside = ops.filter(op => op.role === "op" && isWithin(op.scope, module.path));
  return [
    html("h2", {}, module.path, quiet("module", counted(inside.length, "op"))),
    list(inside, op => opLink(op)),
  ];
}

/** Whether the view is that of the module, which then needs no marks and no words of its own. */
const isViewOf = (view, module) => view.parent !== null && pool[view.scope] === module.path;

function fillPanel({ view, op, module }, box) {
  const isPart = module && !isViewOf(view, module);
  const content = op ? describeOp(op, box) : isPart ? describeModule(module) : describeView(view);
  refill(byId("panel"), content);
  byId("side").scrollTop = 0;
}
