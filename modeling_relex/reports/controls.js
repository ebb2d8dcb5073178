// Filters, search and paging. Only one page of documents is ever laid out, however many there are.

const DOCUMENTS_PER_PAGE = 20;
const LINES_AT_ONCE = 100;
const KINDS = ["entities", "relations"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const main = document.querySelector("main");
const hidden = { status: new Set(), entities: new Set(), relations: new Set() };
const hues = { entities: new Map(), relations: new Map() };
const number = (value) => value.toLocaleString("en");
const counted = (count, one, many) => `${number(count)} ${count === 1 ? one : many}`;
let listed = [];

/** Offsets count code points, and JavaScript counts UTF-16 units. */
function unitConverter(text) {
  if (!/[\u{10000}-\u{10ffff}]/u.test(text)) return (offset) => offset;
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  return (offset) => units[offset];
}

function unpack({ id, text, ...rows }, position) {
  const toUnits = unitConverter(text);
  const entities = rows.entities.map(([first, second, label, score, status], index) => {
    const [start, end] = [toUnits(first), toUnits(second)];
    return { index, start, end, offsets: [first, second], mention: text.slice(start, end), label, score, status };
  });
  const relations = rows.relations.map(([head, tail, label, score, status, cause]) => {
    return { head, tail, label, score, status, cause, symmetric: data.symmetric.includes(label) };
  });
  return { name: id ?? `Document ${position + 1}`, id: id ?? "", text, entities, relations };
}

/** Copies of the items that the filters let through. A correct one under the lowest score has become missed. */
function applyFilters(record) {
  const lowest = byId("score").valueAsNumber || -Infinity;
  const low = (item) => item.score !== null && item.score < lowest;
  const admit = (item, kind, dropped) => {
    if (hidden[kind].has(item.label) || (dropped && !["correct", "missed"].includes(item.status))) return null;
    const cause = lowest > 0 ? undefined : item.cause; // causes were found with every prediction present
    return { ...item, cause, hue: hues[kind].get(item.label), status: dropped ? "missed" : item.status };
  };
  const wanted = (item) => item && !hidden.status.has(item.status);
  const entities = record.entities.map((entity) => admit(entity, "entities", low(entity)));
  const relations = [];
  for (const source of record.relations) {
    const dropped = low(source) || low(record.entities[source.head]) || low(record.entities[source.tail]);
    const relation = admit(source, "relations", dropped);
    const [head, tail] = [entities[source.head], entities[source.tail]];
    if (wanted(relation) && head && tail) relations.push(Object.assign(relation, { head, tail }));
  }
  const ends = new Set(relations.flatMap(({ head, tail }) => [head, tail]));
  return { ...record, entities: entities.filter((entity) => wanted(entity) || ends.has(entity)), relations };
}

function searchPattern() {
  const query = byId("search").value.trim();
  return query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+"), "giu") : null;
}

function summarize({ entities, relations }) {
  const parts = [counted(entities.length, "entity", "entities"), counted(relations.length, "relation", "relations")];
  const groups = groupBy([...entities, ...relations], (item) => item.status);
  const errors = ["missed", "spurious"].filter((status) => groups.has(status));
  return [...parts, ...errors.map((status) => `${number(groups.get(status).length)} ${status}`)].join(" · ");
}

function drawDocument(record, width) {
  const shown = applyFilters(record);
  const pattern = searchPattern();
  const matches = pattern ? record.text.matchAll(pattern) : [];
  const hits = Array.from(matches, (match) => ({ start: match.index, end: match.index + match[0].length }));
  let lines = layOut(shown, hits, width);
  let summary = summarize(shown);
  if (hits.length && lines.length > LINES_AT_ONCE) {
    lines = lines.filter((line) => line.atoms.some((atom) => atom.hit));
    summary += " · matching lines only";
  }
  const heading = element("h2", {}, [element("bdi", {}, [record.name]), element("small", {}, [summary])]);
  const more = element("button", { type: "button" });
  const article = element("article", {}, [heading, more]);
  const mirrored = RIGHT_TO_LEFT.test(record.text);
  more.onclick = () => {
    more.before(...lines.splice(0, LINES_AT_ONCE).map((line) => drawLine(line, width, mirrored)));
    more.textContent = `Show more (${counted(lines.length, "line", "lines")} left)`;
    if (!lines.length) more.remove();
  };
  more.onclick();
  const follow = ({ target }) => {
    const pinned = article.contains(document.activeElement) ? document.activeElement.closest("g") : null;
    spotlight(article, target.closest("g") ?? pinned, shown.relations);
  };
  for (const type of ["mouseover", "mouseleave", "focusin"]) article.addEventListener(type, follow);
  article.addEventListener("focusout", () => spotlight(article, null, []));
  return article;
}

/** The room for text inside a document's card. */
function lineWidth() {
  return Math.max(240, main.clientWidth - 2 * parseFloat(getComputedStyle(main).getPropertyValue("--inset")) - 4);
}

function drawPage() {
  const [page, width] = [Math.max(0, byId("page").selectedIndex), lineWidth()];
  const onPage = listed.slice(page * DOCUMENTS_PER_PAGE, (page + 1) * DOCUMENTS_PER_PAGE);
  main.replaceChildren(...onPage.map((record) => drawDocument(record, width)));
  if (!onPage.length) main.append(element("p", {}, [records.length ? "No document matches." : "No documents."]));
  byId("previous").disabled = page === 0;
  byId("next").disabled = page + 1 >= byId("page").length;
}

function turnPage(step) {
  byId("page").selectedIndex += step;
  drawPage();
  scrollTo(0, 0);
}

function update() {
  const [pattern, scope, before] = [searchPattern(), byId("scope").value, listed];
  listed = records
    .filter(({ id, text }) => !pattern || text.search(pattern) >= 0 || id.search(pattern) >= 0)
    .filter((record) => !scope || applyFilters(record)[scope].length);
  if (listed.length !== before.length || listed.some((record, i) => record !== before[i])) {
    byId("page").replaceChildren();
    for (let first = 0; first < listed.length; first += DOCUMENTS_PER_PAGE) {
      const last = Math.min(first + DOCUMENTS_PER_PAGE, listed.length);
      byId("page").add(new Option(`${number(first + 1)}–${number(last)}`));
    }
    scrollTo(0, 0);
  }
  const share = listed.length < records.length ? `${number(listed.length)} of ` : "";
  byId("count").value = share + counted(records.length, "document", "documents");
  byId("lowest").value = byId("score").valueAsNumber.toFixed(2);
  document.querySelector("nav").classList.toggle("single", listed.length <= DOCUMENTS_PER_PAGE);
  drawPage();
}

/** One checkbox for each key of `groups`, which maps a label or a status to its items. */
function addChoices(name, groups) {
  const fieldset = byId(name);
  fieldset.hidden = !groups.length;
  const boxes = groups.map(([key, items], rank) => {
    const hue = (255 + rank * 137.5) % 360; // the golden angle keeps the most frequent labels far apart
    const box = Object.assign(element("input", { type: "checkbox" }), { checked: true, value: key });
    const chip = element("bdi", { class: "chip" }, [name === "status" ? `${SIGNS[key]} ${key}` : key]);
    const label = element("label", name === "status" ? { class: key } : {}, [box, chip]);
    label.append(element("small", {}, [number(items.length)]));
    label.style.setProperty("--hue", hue);
    hues[name]?.set(key, hue);
    fieldset.append(label);
    return box;
  });
  fieldset.onchange = () => {
    hidden[name] = new Set(groups.filter((_, i) => !boxes[i].checked).map(([key]) => key));
    update();
  };
  for (const button of fieldset.querySelectorAll("button")) {
    button.onclick = () => {
      for (const box of boxes) box.checked = button.value === "all";
      fieldset.onchange();
    };
  }
}

function debounced(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 120);
  };
}

function start() {
  for (const [name, font] of Object.entries(FONTS)) document.body.style.setProperty(`--${name}-font`, font);
  const [entities, relations] = KINDS.map((kind) => records.flatMap((record) => record[kind]));
  const byFrequency = (items) => [...groupBy(items, (item) => item.label)].sort((a, b) => b[1].length - a[1].length);
  const items = entities.concat(relations);
  const byStatus = groupBy(items, (item) => item.status);
  addChoices("entities", byFrequency(entities));
  addChoices("relations", byFrequency(relations));
  addChoices("status", data.compared ? Object.keys(SIGNS).map((status) => [status, byStatus.get(status) ?? []]) : []);
  byId("scores").hidden = items.every((item) => item.score === null);
  const roomForSidebar = matchMedia("(min-width: 1000px)"); // as in the style sheet
  roomForSidebar.onchange = () => (byId("filters").open = roomForSidebar.matches);
  roomForSidebar.onchange();
  byId("search").oninput = byId("score").oninput = debounced(update);
  byId("scope").oninput = update;
  byId("previous").onclick = () => turnPage(-1);
  byId("next").onclick = () => turnPage(1);
  byId("page").oninput = () => turnPage(0);
  update();
  let width = lineWidth();
  const refit = () => {
    if (width !== lineWidth()) drawPage();
    width = lineWidth();
  };
  new ResizeObserver(debounced(refit)).observe(main);
}

const records = data.documents.map(unpack);
start();
