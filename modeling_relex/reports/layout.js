// Breaks a document into lines, and gives each piece of text and each entity its place. Sizes are in pixels.
// The unit is the atom: a word, a run of spaces, or the part of one that an entity or a search hit cuts off.

const FAMILY = 'system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif';
const FONTS = { words: `15px ${FAMILY}`, tag: `600 10px ${FAMILY}`, caption: `10.5px ${FAMILY}` };
const SIGNS = { correct: "✓", missed: "○", spurious: "✗" };
const PORT_SPACING = 9;
const BOX_PADDING = 4;
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}";
const ATOM = new RegExp(`\\r\\n|[\\r\\n]|[^\\S\\r\\n]+|[${UNSPACED}]|[^\\s${UNSPACED}]{1,24}\\p{M}*`, "gu");
const MAY_END_LINE = new RegExp(`[\\s${UNSPACED}]$`, "u");

const ruler = document.createElement("canvas").getContext("2d");
const measured = new Map();

function measure(text, font) {
  const key = `${font} ${text}`;
  if (!measured.has(key)) {
    ruler.font = FONTS[font];
    ruler.fontKerning = "none"; // so that a run is as wide as its atoms together
    measured.set(key, ruler.measureText(text).width);
  }
  return measured.get(key);
}

function shorten(text, limit) {
  const characters = [...text.slice(0, 4 * limit).replace(/\s+/g, " ")];
  return characters.length > limit ? `${characters.slice(0, limit - 1).join("")}…` : characters.join("");
}

function captionOf(item) {
  return (item.status ? `${SIGNS[item.status]} ` : "") + shorten(item.label, 32);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const largest = (values, least = 0) => values.reduce((a, b) => Math.max(a, b), least);
const advance = (atom) => atom.gap + atom.before + atom.width + atom.after;

/** The width of atoms `first` to `last`. Counting stops at `enough`. */
function widthOf(atoms, first, last, enough) {
  let width = -atoms[first].gap;
  for (let i = first; i <= last && width < enough; i++) width += advance(atoms[i]);
  return width;
}

/** Cuts the text into atoms, and tells each span its `first` and `last` one. */
function cutAtoms(text, spans) {
  const edges = new Set([text.length]);
  for (const match of text.matchAll(ATOM)) edges.add(match.index);
  for (const span of spans) edges.add(span.start).add(span.end);
  const offsets = Uint32Array.from(edges).sort();
  const atoms = [];
  for (let i = 0; i + 1 < offsets.length; i++) {
    const source = text.slice(offsets[i], offsets[i + 1]);
    const shown = source.replace(/\s+/g, " ");
    const newline = /[\r\n]/.test(source);
    atoms.push({ text: shown, newline, width: measure(shown, "words"), gap: 0, before: 0, after: 0, cost: 0 });
  }
  const positions = new Map(Array.from(offsets, (offset, i) => [offset, i]));
  for (const span of spans) [span.first, span.last] = [positions.get(span.start), positions.get(span.end) - 1];
  return atoms;
}

/** Pads each entity, inner ones first, until its label and its arrows fit. Outer ones get a higher `level`. */
function padEntities(atoms, entities) {
  const levels = new Uint16Array(atoms.length);
  for (const entity of [...entities].sort((a, b) => a.end - a.start - (b.end - b.start))) {
    const [first, last] = [atoms[entity.first], atoms[entity.last]];
    const needed = Math.max(measure(captionOf(entity), "tag") + 8, (entity.ports.length + 1) * PORT_SPACING);
    const padding = Math.max(BOX_PADDING, (needed - widthOf(atoms, entity.first, entity.last, needed)) / 2);
    entity.before = first.before += padding;
    entity.after = last.after += padding;
    first.gap = 1.5;
    if (entity.last + 1 < atoms.length) atoms[entity.last + 1].gap = 1.5;
    entity.level = largest(levels.subarray(entity.first, entity.last + 1));
    levels.fill(entity.level + 1, entity.first, entity.last + 1);
  }
}

/** Moves close neighbours apart, until the arrow between them is as long as its label. */
function spreadNeighbours(atoms, bundles) {
  for (const bundle of bundles) {
    const [left, right] = [bundle.hub, bundle.spokes[0]].sort((a, b) => a.entity.first - b.entity.first);
    if (left.entity.last >= right.entity.first) continue;
    const needed = measure(bundle.caption, "caption") + 16;
    const half = (port) => widthOf(atoms, port.entity.first, port.entity.last, 2 * needed) / 2;
    const next = atoms[right.entity.first];
    const between = widthOf(atoms, left.entity.last + 1, right.entity.first - 1, needed);
    next.gap += Math.max(0, needed - (half(left) - left.offset + between + next.gap + half(right) + right.offset));
  }
}

/** Prices a line break before each atom: by the arrows it would cut, and more inside an entity or a word. */
function priceBreaks(atoms, entities, bundles) {
  const steps = new Float64Array(atoms.length + 1);
  const charge = (first, last, price) => {
    steps[first + 1] += price;
    steps[last + 1] -= price;
  };
  for (const entity of entities) charge(entity.first, entity.last, 6);
  for (const { hub, spokes } of bundles) {
    const ends = [hub.entity.first, spokes.at(-1).entity.first];
    charge(Math.min(...ends), Math.max(...ends), 1);
  }
  let price = 0;
  atoms.forEach((atom, i) => {
    price += steps[i];
    const betweenWords = i > 0 && atom.text !== " " && MAY_END_LINE.test(atoms[i - 1].text);
    atom.cost = price + (betweenWords ? 0 : 100);
  });
}

/** Where the line that begins at atom `first` ends: after a newline, or at the cheapest break in its second half. */
function findBreak(atoms, first, width) {
  let [x, best, bestCost] = [0, first + 1, Infinity];
  for (let i = first; i < atoms.length; i++) {
    const cost = atoms[i].cost + (x < width / 2 ? 50 : 0) + 4 * (1 - x / width);
    if (i > first && cost <= bestCost) [best, bestCost] = [i, cost];
    x += advance(atoms[i]);
    if (x > width && i > first) return best;
    if (atoms[i].newline) return i + 1;
  }
  return atoms.length;
}

function wrap(atoms, width) {
  const lines = [];
  for (let first = 0; first < atoms.length; ) {
    const end = findBreak(atoms, first, width);
    const line = { index: lines.length, atoms: atoms.slice(first, end), boxes: [], arrows: [] };
    let x = (atoms[first].gap = 0);
    for (const atom of line.atoms) {
      Object.assign(atom, { line, x: x + atom.gap + atom.before });
      x += advance(atom);
    }
    lines.push(Object.assign(line, { right: x }));
    first = end;
  }
  return lines;
}

/** Gives each entity a box on every line that it touches. Its widest box carries the label and the arrows. */
function placeBoxes(atoms, entities, lines) {
  for (const entity of entities) {
    const [first, last] = [atoms[entity.first], atoms[entity.last]];
    for (const line of lines.slice(first.line.index, last.line.index + 1)) {
      const left = line === first.line ? first.x - entity.before : 0;
      const right = line === last.line ? last.x + last.width + entity.after : line.right;
      const box = { entity, line, left, right };
      line.boxes.push(box);
      if (!entity.box || right - left > entity.box.right - entity.box.left) entity.box = box;
    }
  }
}

/** The lines of a document, each with its atoms, boxes and arrows. `hits` are spans to highlight. */
function layOut({ text, entities, relations }, hits, width) {
  const atoms = cutAtoms(text, [...entities, ...hits]);
  for (const hit of hits) for (let i = hit.first; i <= hit.last; i++) atoms[i].hit = true;
  const bundles = bundleRelations(entities, relations);
  padEntities(atoms, entities);
  spreadNeighbours(atoms, bundles);
  priceBreaks(atoms, entities, bundles);
  const lines = wrap(atoms, width);
  placeBoxes(atoms, entities, lines);
  placePorts(bundles);
  for (const bundle of bundles) placeArrows(bundle, width);
  return lines.filter((line) => line.boxes.length || line.atoms.some((atom) => atom.text !== " "));
}
