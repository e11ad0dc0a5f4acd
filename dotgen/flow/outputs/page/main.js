// Show what the address asks for. Every click and key only changes the address.

const ZOOM_STEP = 1.3,
  PAN_STEP = 80;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const cameras = new Map(); // by layout, so that a view and its other instances are as one left them
let drawn = null; // the view on the stage

/** A step sideways takes no place in the history, so that Back leads up. */
function visit(target, isSideways = false) {
  if (isSideways) location.replace(target);
  else location.hash = target;
  show(); // at once, as the next key may come before the browser tells of the change
}

/** The file's name, as the page does not know the model's. */
function pageName() {
  const file = location.pathname
    .split("/")
    .pop()
    .replace(/\.html?$/i, "");
  try {
    return decodeURIComponent(file) || "model";
  } catch {
    return file;
  }
}

function instanceChooser(view) {
  const all = pool[view.instances];
  const isNested = views[all[0]].parent !== views[all.at(-1)].parent;
  const nameOf = other =>
    (data.rewrites && pool[other.scope]) ||
    (isNested ? `${views[other.parent].title} › ` : "") + other.title;
  const textOf = at => `${nameOf(views[all[at]])}  (${at + 1} of ${all.length})`;
  const addressOf = at => address({ view: all[at] });
  return chooser("instance", all.length, all.indexOf(view.number), textOf, addressOf);
}

function fillCrumbs(view) {
  const trail = trailTo(view);
  refill(
    byId("crumbs"),
    trail.map(step => {
      const text = step.parent === null ? pageName() : step.title;
      const link = viewLink(step, text);
      link.title = step.title;
      if (step === view) link.setAttribute("aria-current", "page");
      return html("li", {}, link, step === view && "instances" in step && instanceChooser(step));
    }),
  );
  document.title = view.parent === null ? pageName() : `${view.title} · ${pageName()}`;
}

function fillStage(view) {
  if (drawn) cameras.set(drawn.layout, camera.save());
  picture.draw(view, cameras.get(view.layout));
  refill(
    byId("scale"),
    (pool[view.scale] ?? []).map(([color, text]) => {
      const step = html("span", {}, text);
      step.style.background = color ?? "white";
      return step;
    }),
  );
  byId("notice").hidden = Boolean(view.boxes?.length);
  refill(
    byId("notice"),
    view.flags
      ? [
          html(
            "p",
            {},
            `This view of ${counted(view.size, "op")} was left out, as a page holds `,
            `${counted(data.mostViews, "view")}. To get it, write a page with`,
          ),
          html("code", {}, view.flags),
        ]
      : pool[view.caption].join(" · "),
  );
  drawn = view;
}

/** The boxes of the view that have the selected op or module. */
function selectedBoxes({ view, op, module }) {
  const boxes = view.boxes ?? [];
  if (op) {
    const at = boxes.findIndex(box => box.ops?.includes(op.number));
    return at >= 0 ? [at] : op.home?.view === view.number ? [op.home.box] : [];
  }
  if (!module || isViewOf(view, module)) return [];
  const scopesOf = box =>
    box.ops?.map(number => ops[number].scope) ?? box.opens?.map(n => pool[views[n].scope]) ?? [];
  const isInside = scope => isWithin(scope, module.path);
  return [...boxes.keys()].filter(at => scopesOf(boxes[at]).some(isInside));
}

let shownAddress = null;

function show() {
  if (location.hash === shownAddress) return;
  shownAddress = location.hash;
  const focused = document.activeElement,
    previous = drawn;
  current = readAddress();
  const { view } = current;
  if (view !== drawn) {
    fillCrumbs(view);
    fillStage(view);
  }
  const selected = selectedBoxes(current);
  picture.mark(selected);
  fillPanel(current, view.boxes?.[selected[0]]);
  if (selected.length) picture.reveal(selected[0]);
  const wasOnStage = focused === stage || focused === document.body;
  if (!previous || (focused.isConnected && !(wasOnStage && view !== previous))) return;

  // What had the focus is gone. Give it to its successor, or to the box that we came out of.
  const label = focused.closest(".chooser") && focused.getAttribute("aria-label");
  const twin = [...document.querySelectorAll(".chooser > *")].find(
    control => control.getAttribute("aria-label") === label,
  );
  const cameFrom = view.boxes?.findIndex(box => box.opens?.includes(previous.number)) ?? -1;
  if (twin) twin.focus();
  else if (selected.length || cameFrom >= 0) picture.focus(selected[0] ?? cameFrom);
  else stage.focus({ preventScroll: true });
}

function onStageClick(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return; // the browser's, for a new tab
  event.preventDefault();
  const link = event.target.closest("a[href]"),
    frame = event.target.closest("[data-href]");
  const box = current.view.boxes?.[link?.dataset.box];
  if (box?.jumps && !box.ops) {
    picture.mark(box.jumps);
    picture.focus(box.jumps[0]);
  } else if (link) {
    visit(link.getAttribute("href"), Boolean(box?.ops));
  } else if (current.op || current.module) {
    visit(address({ view: current.view.number }), true);
  } else if (frame) {
    visit(frame.dataset.href);
  }
}

function stepOut() {
  const { view, op, module } = current;
  if (op || (module && !isViewOf(view, module))) visit(address({ view: view.number }), true);
  else if (view.parent !== null) visit(address({ view: view.parent }));
}

function stepInstance(by) {
  const steps = document.querySelectorAll("#panel .chooser button");
  const [back, forth] = steps.length ? steps : document.querySelectorAll("#crumbs .chooser button");
  (by < 0 ? back : forth)?.click();
}

function move(direction, from) {
  if (from.dataset.box) picture.focus(picture.neighbour(Number(from.dataset.box), direction));
  else camera.pan(-PAN_STEP * direction[0], -PAN_STEP * direction[1]);
}

const COMMANDS = {
  "/": () => searchBox.focus(),
  "+": () => camera.zoom(ZOOM_STEP),
  "=": () => camera.zoom(ZOOM_STEP),
  "-": () => camera.zoom(1 / ZOOM_STEP),
  0: camera.fit,
  "[": () => stepInstance(-1),
  "]": () => stepInstance(1),
  Escape: stepOut,
};

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select")) return;
  if (COMMANDS[key]) COMMANDS[key]();
  else if (DIRECTIONS[key] && !target.closest("aside")) move(DIRECTIONS[key], target);
  else return;
  event.preventDefault();
}

stage.addEventListener("click", onStageClick);
byId("zoom-in").addEventListener("click", COMMANDS["+"]);
byId("zoom-out").addEventListener("click", COMMANDS["-"]);
byId("fit").addEventListener("click", camera.fit);
byId("skip").addEventListener("click", () => byId("side").focus());
addEventListener("keydown", onKey);
addEventListener("hashchange", show);
fillSummary();
show();
