// Find entries, their outputs, groups and types: as their names are typed, or in a pasted text.

const searchBox = byId("search");
const sought = [
  words.entry,
  words.output,
  groups.size && words.group,
  entriesByType.size && "type",
];
const either = new Intl.ListFormat("en-GB", { type: "disjunction" });
searchBox.setAttribute("aria-label", `Find by ${either.format(sought.filter(Boolean))}`);
searchBox.placeholder = `${searchBox.getAttribute("aria-label")}   /`;

(() => {
  const MORE = 50; // results at a time
  const results = byId("results");
  let candidates,
    matches = [],
    arePasted = false,
    shown = MORE,
    chosen = 0;

  /** Each text that finds something. Of equally good matches the earlier wins. */
  function everything() {
    const named = [],
      others = []; // found by another text than the name that is shown
    function add(kind, name, about, target, aliases = []) {
      const result = { kind, name, about, target };
      named.push({ result, text: name });
      for (const text of aliases) if (text) others.push({ result, text });
    }
    for (const [type, some] of entriesByType) {
      add("type", type, [counted(some.length, words.entry)], () => typeAddress(type));
    }
    for (const group of groups.values()) {
      const about = [group.type, counted(group.size, sizeNoun)];
      add(words.group, group.path, about, () => groupAddress(group), [group.type]);
    }
    const isConstant = entry => entry.role === "constant";
    const ranked = [...entries.filter(entry => !isConstant(entry)), ...entries.filter(isConstant)];
    for (const entry of ranked) {
      const aliases = [entry.name && entry.id, ...pool[entry.field("aliases")]];
      const about = [entry.type, entry.change];
      add(entry.role || words.entry, nameOf(entry), about, () => entryAddress(entry), aliases);
    }
    for (const entry of ranked) {
      for (const { name, type } of outputsOf(entry)) {
        if (name && name !== entry.id && name !== entry.name)
          add(words.output, name, [type], () => entryAddress(entry));
      }
    }
    return [...named, ...others].map(found => ({ ...found, key: found.text.toLowerCase() }));
  }

  const isInWord = character => /[\p{L}\p{N}]/u.test(character ?? "");

  /** The whole name is best, then its last parts, then the start of a part, then anywhere. */
  function rank({ text, key }, typed, lower) {
    if (text === typed) return 0;
    if (key === lower) return 1;
    const startsPart = at => at >= 0 && !isInWord(key[at - 1]);
    if (key.endsWith(lower) && startsPart(key.length - lower.length)) return 2;
    return startsPart(key.indexOf(lower)) ? 3 : 4;
  }

  /** The names that hold every typed word. */
  function holding(typed) {
    const lower = typed.toLowerCase(),
      terms = lower.split(/\s+/);
    const ranks = [[], [], [], [], []];
    for (const found of candidates) {
      if (terms.every(term => found.key.includes(term)))
        ranks[rank(found, typed, lower)].push(found);
    }
    return ranks.flat();
  }

  /** Where a name first stands whole in a text, or -1. `add` does not stand in `add_5`. */
  function startIn(pasted, name) {
    for (let at = pasted.indexOf(name); at >= 0; at = pasted.indexOf(name, at + 1)) {
      const end = at + name.length;
      const goesOn = isInWord(pasted[end]) || /^[_.]\d/.test(pasted.slice(end, end + 2));
      if (!goesOn && !isInWord(pasted[at - 1])) return at;
    }
    return -1;
  }

  /** The names in a text, such as an error. Those in quotes go first, and mere words last. */
  function heldIn(pasted) {
    const spans = new Map();
    for (const [text, some] of groupedBy(candidates, found => found.text)) {
      const start = text ? startIn(pasted, text) : -1;
      if (start >= 0) spans.set({ text, start, end: start + text.length }, some);
    }
    const all = [...spans.keys()];
    const isPart = span => all.some(o => o !== span && o.start <= span.start && span.end <= o.end);
    function doubt(span) {
      const isShared = spans.get(span).some(({ result }) => result.kind === "type");
      const isQuoted = /["'`%(‘“]/.test(pasted[span.start - 1] ?? "");
      return (isShared || /^(\p{L}+|\d+)$/u.test(span.text) ? 1 : 0) + (isQuoted ? 0 : 1);
    }
    const whole = all.filter(span => !isPart(span));
    whole.sort((a, b) => doubt(a) - doubt(b) || a.start - b.start);
    return whole.flatMap(span => spans.get(span));
  }

  function find() {
    const typed = searchBox.value.trim();
    candidates ??= everything();
    let found = typed ? holding(typed) : [];
    arePasted = !found.length;
    if (arePasted) found = heldIn(typed);
    matches = [...groupedBy(found, match => match.result).values()].map(([best]) => best);
    [shown, chosen] = [MORE, 0];
    fill();
  }

  function setOpen(isOpen) {
    results.hidden = !isOpen;
    searchBox.setAttribute("aria-expanded", isOpen);
  }

  function choose(at) {
    if (at === shown && at < matches.length) return showMore();
    const options = results.querySelectorAll("[role=option]");
    if (!options.length) return searchBox.removeAttribute("aria-activedescendant");
    chosen = (at + options.length) % options.length;
    options.forEach((option, number) => option.setAttribute("aria-selected", number === chosen));
    searchBox.setAttribute("aria-activedescendant", options[chosen].id);
    options[chosen].scrollIntoView({ block: "nearest" });
  }

  function showMore() {
    [chosen, shown] = [shown, shown + MORE];
    fill();
  }

  function go(at) {
    chosen = at;
    stage.focus({ preventScroll: true });
    visit(matches[at].result.target());
  }

  function fill() {
    const more = matches.length - shown;
    const option = ({ result: { kind, name, about }, text }, at) =>
      html(
        "div",
        { id: `match-${at}`, role: "option", click: () => go(at) },
        html("b", {}, kind),
        html("span", {}, name),
        quiet(text !== name && !about.includes(text) && text, ...about),
      );
    const heading = matches.length ? "Names in that text:" : "Nothing has that name.";
    refill(
      results,
      arePasted && html("p", {}, heading),
      matches.slice(0, shown).map(option),
      more > 0 && html("button", { click: showMore }, `and ${more.toLocaleString("en")} more`),
    );
    setOpen(searchBox.value.trim() !== "");
    choose(chosen);
  }

  searchBox.addEventListener("input", find);
  searchBox.addEventListener("focus", () => {
    searchBox.select();
    fill();
  });
  searchBox.addEventListener("blur", () => setOpen(false));
  results.addEventListener("mousedown", event => event.preventDefault()); // keeps the list open
  searchBox.addEventListener("keydown", event => {
    if (event.isComposing) return;
    if (event.key === "Enter" && matches.length) go(chosen);
    else if (event.key === "ArrowDown") choose(chosen + 1);
    else if (event.key === "ArrowUp") choose(chosen - 1);
    else if (event.key === "Escape") stage.focus({ preventScroll: true });
    else return;
    event.preventDefault();
  });
})();
