// Turns laid-out lines into SVG. Users' text only ever becomes text nodes, never markup.

const LANE_HEIGHT = 15;
const TAG_HEIGHT = 14;
const NESTING_RISE = 4;
const RIGHT_TO_LEFT = /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/u;

/** For each drawn shape, the entities and relations that it stands for. */
const itemsOf = new WeakMap();

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}

const element = (name, attributes, children = []) => fill(document.createElement(name), attributes, children);
const shape = (name, attributes, children = []) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

function describe(item) {
  const quote = (entity) => `“${shorten(entity.mention, 60)}”`;
  const what = item.head
    ? `${quote(item.head)} ${item.symmetric ? "↔" : "→"} ${quote(item.tail)}`
    : `${quote(item)} [${item.offsets.join(", ")})`;
  const score = item.score === null ? "" : `score ${item.score.toFixed(2)}`;
  return [`${item.label}: ${what}`, score, item.status, item.cause?.replace("_", " ")].filter(Boolean).join(" · ");
}

function drawItems(kind, items, children, attributes = {}) {
  const title = shape("title", {}, [items.map(describe).join("\n")]);
  const group = shape("g", { class: `${kind} ${items[0].status ?? ""}`, ...attributes }, [title, ...children]);
  group.style.setProperty("--hue", items[0].hue);
  itemsOf.set(group, items);
  return group;
}

function drawBox(box, frame) {
  const { entity, left, right } = box;
  const [y, bottom] = [frame.top(entity), frame.baseline + 4 + (entity.level + 1) * TAG_HEIGHT];
  const parts = [shape("rect", { ...frame.span(left, right), y, height: bottom - y, rx: 4 })];
  if (box !== entity.box) return drawItems("entity", [entity], parts);
  parts.push(shape("text", { class: "tag", x: frame.x((left + right) / 2), y: bottom - 4 }, [captionOf(entity)]));
  return drawItems("entity", [entity], parts, { tabindex: 0 });
}

function drawWords(atoms, frame) {
  const runs = [];
  atoms.forEach((atom, i) => {
    if (i === 0 || atom.gap || atom.before || atoms[i - 1].after) runs.push({ x: atom.x, text: "" });
    runs.at(-1).text += atom.text;
  });
  const spans = runs.map(({ x, text }) => shape("tspan", { x: frame.x(x) }, [text]));
  return shape("text", { class: "words", y: frame.baseline, direction: frame.direction }, spans);
}

function drawHit({ x, width }, frame) {
  return shape("rect", { class: "hit", ...frame.span(x, x + width), y: frame.baseline - 14, height: 18 });
}

/** One relation's part of an arrow, from the hub's side, so that the dashes of a bundle fall on each other. */
function drawSpoke(arrow, spoke, frame) {
  const y = frame.lane(arrow);
  const ports = [arrow.bundle.hub, spoke].map((port) => (arrow.ports.includes(port) ? port : null));
  const [from, to] = ports.map((port) => frame.x(port ? port.x : arrow.stub));
  const bend = Math.sign(to - from) * Math.min(4, Math.abs(to - from) / 2);
  const rise = ports[0] ? `M${from} ${frame.top(ports[0].entity)}V${y + 4}q0 -4 ${bend} -4` : `M${from} ${y}`;
  const fall = ports[1] ? `H${to - bend}q${bend} 0 ${bend} 4V${frame.top(spoke.entity)}` : `H${to}`;
  const tips = ports
    .filter((port) => port?.pointed && !spoke.relation.symmetric)
    .map((port) => shape("path", { class: "tip", d: `M${frame.x(port.x)} ${frame.top(port.entity)}l-3.2 -6h6.4z` }));
  return drawItems("relation", [spoke.relation], [shape("path", { class: "shaft", d: rise + fall }), ...tips]);
}

function spokesOf({ bundle, ports }) {
  return ports[0] === bundle.hub ? bundle.spokes : ports;
}

function drawCaptions(arrow, frame) {
  const y = frame.lane(arrow);
  const parts = arrow.captions.flatMap(({ text, mention, x, half }) => [
    shape("rect", { ...frame.span(x - half, x + half), y: y - 6, height: 12, rx: 3 }),
    shape("text", { x: frame.x(x), y: y + 3.5 }, [text, shape("tspan", {}, [mention])]),
  ]);
  return drawItems("caption", spokesOf(arrow).map((spoke) => spoke.relation), parts);
}

/** The heights of a line's parts, and its x axis, which is mirrored for a right-to-left script. */
function makeFrame(line, width, mirrored) {
  const levels = largest(line.boxes.map((box) => box.entity.level + 1));
  const lanes = stackArrows(line.arrows);
  const baseline = 20 + lanes * LANE_HEIGHT + (lanes ? 8 : 0) + levels * NESTING_RISE;
  const x = (value) => (mirrored ? width - value : value);
  return {
    baseline,
    x,
    direction: mirrored ? "rtl" : "ltr",
    height: baseline + 7 + levels * (TAG_HEIGHT + 1),
    span: (left, right) => ({ x: Math.min(x(left), x(right)), width: right - left }),
    top: (entity) => baseline - 16 - entity.level * NESTING_RISE,
    lane: (arrow) => 12 + (lanes - 1 - arrow.lane) * LANE_HEIGHT,
  };
}

function drawLine(line, width, mirrored) {
  const frame = makeFrame(line, width, mirrored);
  const outerFirst = (a, b) => b.entity.level - a.entity.level || a.left - b.left;
  return shape("svg", { width, height: frame.height }, [
    ...line.boxes.sort(outerFirst).map((box) => drawBox(box, frame)),
    ...line.atoms.filter((atom) => atom.hit).map((atom) => drawHit(atom, frame)),
    drawWords(line.atoms, frame),
    ...line.arrows.flatMap((arrow) => spokesOf(arrow).map((spoke) => drawSpoke(arrow, spoke, frame))),
    ...line.arrows.map((arrow) => drawCaptions(arrow, frame)),
  ]);
}

/** Fades all of a document but the items of `target`, with an entity's relations and a relation's entities. */
function spotlight(article, target, relations) {
  const chosen = itemsOf.get(target) ?? [];
  const linked = relations.filter((item) => [item, item.head, item.tail].some((part) => chosen.includes(part)));
  const lit = new Set([...chosen, ...linked.flatMap((item) => [item, item.head, item.tail])]);
  for (const group of article.querySelectorAll("g")) {
    group.classList.toggle("faded", lit.size > 0 && !itemsOf.get(group).some((item) => lit.has(item)));
  }
}
