// Find ops, values, modules and types as their names are typed.

const searchBox = byId("search");

(() => {
  const MOST_SHOWN = 50;
  const results = byId("results");
  let entries,
    matches = [],
    chosen = 0;

  /** Of equally good matches the earlier wins, so this order is also one of importance. */
  function everything() {
    const all = [];
    const add = (kind, name, about, target) =>
      all.push({ kind, name, about, target, key: name.toLowerCase() });
    for (const [type, some] of opsByType) {
      add("type", type, counted(some.length, "op"), () => typeAddress(type));
    }
    for (const module of modules.values()) {
      add("module", module.path, counted(module.size, "op"), () => moduleAddress(module));
    }
    const isConstant = op => op.role === "constant";
    const ranked = [...ops.filter(op => !isConstant(op)), ...ops.filter(isConstant)];
    for (const op of ranked) {
      for (const name of op.name ? [op.name, op.id] : [op.id]) {
        add(op.role, name, [op.type, op.change].filter(Boolean).join(" · "), () => opAddress(op));
      }
    }
    for (const op of ranked) {
      for (const { name, type } of outputsOf(op)) {
        if (name && name !== op.id && name !== op.name)
          add("value", name, type, () => opAddress(op));
      }
    }
    return all;
  }

  /** The whole name is best, then its last parts, then the start of a part, then anywhere. */
  function rank({ name, key }, typed, lower) {
    if (name === typed) return 0;
    if (key === lower) return 1;
    const startsPart = at => at === 0 || (at > 0 && /[^\p{L}\p{N}]/u.test(key[at - 1]));
    if (key.endsWith(lower) && startsPart(key.length - lower.length)) return 2;
    return startsPart(key.indexOf(lower)) ? 3 : 4;
  }

  function find(text) {
    const typed = text.trim(),
      lower = typed.toLowerCase(),
      words = lower.split(/\s+/);
    const ranks = [[], [], [], [], []];
    for (const found of typed ? (entries ??= everything()) : []) {
      if (words.every(word => found.key.includes(word)))
        ranks[rank(found, typed, lower)].push(found);
    }
    return ranks.flat();
  }

  function setOpen(isOpen) {
    results.hidden = !isOpen;
    searchBox.setAttribute("aria-expanded", isOpen);
  }

  function choose(at) {
    const options = results.querySelectorAll("[role=option]");
    if (!options.length) return searchBox.removeAttribute("aria-activedescendant");
    chosen = (at + options.length) % options.length;
    options.forEach((option, number) => option.setAttribute("aria-selected", number === chosen));
    searchBox.setAttribute("aria-activedescendant", options[chosen].id);
    options[chosen].scrollIntoView({ block: "nearest" });
  }

  function go(match) {
    stage.focus({ preventScroll: true });
    visit(match.target());
  }

  function update() {
    matches = find(searchBox.value);
    const more = matches.length - MOST_SHOWN;
    const option = (match, at) =>
      html(
        "div",
        { id: `match-${at}`, role: "option", click: () => go(match) },
        html("b", {}, match.kind),
        html("span", {}, match.name),
        quiet(match.about),
      );
    refill(
      results,
      matches.slice(0, MOST_SHOWN).map(option),
      more > 0 && html("p", {}, `and ${more.toLocaleString("en")} more`),
      !matches.length && html("p", {}, "Nothing has that name."),
    );
    setOpen(searchBox.value.trim() !== "");
    choose(0);
  }

  searchBox.addEventListener("input", update);
  searchBox.addEventListener("focus", () => {
    searchBox.select();
    update();
  });
  searchBox.addEventListener("blur", () => setOpen(false));
  results.addEventListener("mousedown", event => event.preventDefault()); // keeps the list open
  searchBox.addEventListener("keydown", event => {
    if (event.isComposing) return;
    if (event.key === "Enter" && matches.length) go(matches[chosen]);
    else if (event.key === "ArrowDown") choose(chosen + 1);
    else if (event.key === "ArrowUp") choose(chosen - 1);
    else if (event.key === "Escape") stage.focus({ preventScroll: true });
    else return;
    event.preventDefault();
  });
})();
