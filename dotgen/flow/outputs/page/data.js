// The page's data, the address, and how elements are made.
//
// A model's text reaches the document only as text nodes and as the values of attributes, and an
// address always starts with "#". Nothing here parses markup.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { pool, views } = data;

// How well the box that is an op's home shows it, as in atlas.py.
const ALONE = 0,
  INSIDE = 3;

const ops = data.ops.id.map((id, number) => {
  const field = name => data.ops[name][number];
  const [func, type, role, change] = pool[field("kind")];
  const [how, view, box] = field("home");
  return {
    number,
    id,
    func,
    type,
    role,
    change,
    field,
    name: field("name"),
    scope: pool[field("scope")],
    home: how === undefined ? null : { how, view, box },
    users: [],
  };
});

function inputsOf(op) {
  const flat = op.field("inputs"),
    inputs = [];
  for (let at = 0; at < flat.length; at += 3) {
    inputs.push({ producer: ops[flat[at]], index: flat[at + 1], slot: pool[flat[at + 2]] });
  }
  return inputs;
}

function outputsOf(op) {
  return op.field("outputs").map(value => {
    const [followsId, name, type, notes] = pool[value];
    return { name: followsId ? op.id + name : name, type, notes };
  });
}

// An address cannot hold half of a surrogate pair, so names are looked up as it spells them.
const spelled = name => name.replace(/\p{Surrogate}/gu, "\ufffd");
const opKey = (func, id) => JSON.stringify([spelled(func), spelled(id)]);
const entry = ops[0]?.func ?? "";
const opsByKey = new Map(),
  opsByType = new Map();
for (const op of ops) {
  opsByKey.set(opKey(op.func, op.id), op);
  if (!opsByType.has(op.type)) opsByType.set(op.type, []);
  opsByType.get(op.type).push(op);
  for (const { producer } of inputsOf(op)) {
    if (producer.users.at(-1) !== op) producer.users.push(op);
  }
}
const modules = new Map(
  data.modules.map(([path, view, size]) => [spelled(path), { path, view, size }]),
);
views.forEach((view, number) => {
  view.number = number;
});

const isWithin = (scope, path) => scope === path || scope.startsWith(path + ".");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** The views from the first down to this one. */
function trailTo(view) {
  const trail = [view];
  while (trail[0].parent !== null) trail.unshift(views[trail[0].parent]);
  return trail;
}

/** `byType` means that the op is one stop on a tour of all the ops of its type. */
function address({ view, op, module, byType }) {
  const parts = new URLSearchParams({ view });
  if (op && op.func !== entry) parts.set("in", op.func);
  if (op) parts.set("op", op.id);
  if (module) parts.set("module", module.path);
  if (byType) parts.set("by", "type");
  return "#" + parts.toString().replaceAll("%2F", "/");
}

/** What the address asks for. Whatever the page does not have is ignored. */
function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const op = parts.has("op")
    ? opsByKey.get(opKey(parts.get("in") ?? entry, parts.get("op")))
    : null;
  const module = modules.get(parts.get("module"));
  const asked = /^\d+$/.test(parts.get("view")) ? views[Number(parts.get("view"))] : null;
  const view = asked ?? views[op?.home?.view ?? module?.view ?? 0];
  return { view, op, module, byType: parts.get("by") === "type" };
}

let current = readAddress();

/** Stay in the view if that has a box for this op alone. */
function opAddress(op, byType) {
  const isOwn = box => box.ops?.length === 1 && box.ops[0] === op.number;
  const stays = !op.home || (!data.rewrites && current.view.boxes?.some(isOwn));
  return address({ view: stays ? current.view.number : op.home.view, op, byType });
}

function moduleAddress(module) {
  const only =
    module.size === 1 && ops.find(op => op.role === "op" && isWithin(op.scope, module.path));
  return only ? opAddress(only) : address({ view: module.view, module });
}

const typeAddress = type => opAddress(opsByType.get(type)[0], true);

/** Children may be text or nested lists. Those that are null, false or empty are left out. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS(byId("picture").namespaceURI, tag), attributes, children);
}

function refill(element, ...children) {
  element.replaceChildren();
  filled(element, {}, children);
}
