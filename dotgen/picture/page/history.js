// Go to an address, and keep with each step of the browser's history how it was left.

const SETTLED = 150; // milliseconds after a scroll, as browsers limit changes to the history
let shownAddress = null;
let flippedFrom = null; // the view that this step of the history had, before a change of instance
let remembering;

const cappedLists = () => [...side.querySelectorAll(".capped")];

function remember() {
  if (location.hash !== shownAddress) return; // the browser has gone on
  const state = {
    camera: camera.save(),
    scroll: side.scrollTop,
    expanded: cappedLists().map(list => !list.querySelector(".more")),
    flippedFrom: flippedFrom?.number,
  };
  history.replaceState(state, "");
}

function rememberSoon() {
  clearTimeout(remembering);
  remembering = setTimeout(remember, SETTLED);
}

/** A step sideways takes no place in the history, so that Back leads up. */
function visit(target, isSideways = false, keepsCamera = false) {
  if (isSideways) location.replace(target);
  else {
    remember();
    flippedFrom = null;
    location.hash = target;
  }
  show(keepsCamera); // at once, as the next key may come before the browser tells of the change
}

/** Go to the same place in another instance of a repeat. */
function flip(from, to) {
  flippedFrom ??= current.view;
  visit(counterpart(current, from, to), true, true);
}

/** Show an address that the browser went to: by Back, by a reload, or as it was typed. */
function arrive() {
  if (location.hash === shownAddress) return;
  const { state } = history,
    place = readAddress();
  // The steps before a change of instance are still in the old one, and now follow it.
  const [was, now] = [flippedFrom ?? current.view, current.view].map(trailTo);
  const depth = was.findIndex((step, at) => step !== now[at]);
  if (state && now[depth] && trailTo(place.view).includes(was[depth])) {
    flippedFrom = place.view;
    return visit(counterpart(place, was[depth], now[depth]), true);
  }
  flippedFrom = views[state?.flippedFrom] ?? null;
  show();
  if (!state) return;
  camera.restore(state.camera);
  cappedLists().forEach((list, at) => state.expanded[at] && list.querySelector(".more")?.click());
  side.scrollTop = state.scroll;
}
