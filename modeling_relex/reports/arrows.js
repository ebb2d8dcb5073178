// Routes relations above the text. Relations of one label that share an entity, the hub, run as one bundle with a
// spoke to each other entity. A bundle is drawn as one arrow a line; a stub names the ends that lie on other lines.

const middle = (entity) => (entity.start + entity.end) / 2;

function bundleRelations(entities, relations) {
  const keyOf = (relation, role) => {
    const other = role === "head" ? relation.tail : relation.head;
    const side = Math.sign(middle(other) - middle(relation[role]));
    return [role, relation[role].index, side, relation.status, relation.label].join(" ");
  };
  const byHead = groupBy(relations, (relation) => keyOf(relation, "head"));
  const byTail = groupBy(relations, (relation) => keyOf(relation, "tail"));
  const roleOf = (relation) =>
    byTail.get(keyOf(relation, "tail")).length > byHead.get(keyOf(relation, "head")).length ? "tail" : "head";
  const sameSpan = [...groupBy(entities, ({ start, end }) => `${start} ${end}`).values()];
  for (const twins of sameSpan) {
    const ports = [];
    for (const entity of twins) entity.ports = ports;
  }
  const groups = groupBy(relations, (relation) => keyOf(relation, roleOf(relation)));
  const bundles = Array.from(groups.values(), (group) => makeBundle(group, roleOf(group[0])));
  for (const [entity] of sameSpan) orderPorts(entity.ports);
  return bundles;
}

/** A port is where a bundle meets an entity. Its `reach` is the signed distance to the far end. */
function makeBundle(relations, hubRole) {
  const centre = relations[0][hubRole];
  const spokes = relations.map((relation) => {
    const entity = hubRole === "head" ? relation.tail : relation.head;
    return { entity, relation, reach: middle(centre) - middle(entity), pointed: hubRole === "head" };
  });
  spokes.sort((a, b) => Math.abs(a.reach) - Math.abs(b.reach));
  const hub = { entity: centre, reach: -spokes.at(-1).reach, pointed: hubRole === "tail" };
  for (const port of [hub, ...spokes]) port.entity.ports.push(port);
  return { hub, spokes, caption: captionOf(relations[0]) };
}

/** Short arrows take the outer ports, so that those of one entity do not cross. */
function orderPorts(ports) {
  ports.forEach((port, i) => (port.tie = Math.sign(port.reach) * i));
  ports.sort((a, b) => Math.sign(a.reach) - Math.sign(b.reach) || b.reach - a.reach || a.tie - b.tie);
  ports.forEach((port, i) => (port.offset = (i - (ports.length - 1) / 2) * PORT_SPACING));
}

/** Gives each port its line and its x. Ports of nested entities that would fall on each other are moved apart. */
function placePorts(bundles) {
  const ports = bundles.flatMap(({ hub, spokes }) => [hub, ...spokes]);
  for (const port of ports) {
    const { left, right, line } = port.entity.box;
    Object.assign(port, { line, x: (left + right) / 2 + port.offset });
  }
  ports.sort((a, b) => a.line.index - b.line.index || a.x - b.x);
  ports.forEach((port, i) => {
    if (port.line !== ports[i - 1]?.line) return;
    port.x = Math.min(Math.max(port.x, ports[i - 1].x + PORT_SPACING), port.entity.box.right - 3);
  });
}

function placeArrows(bundle, width) {
  const { hub, spokes } = bundle;
  for (const [line, ports] of groupBy([hub, ...spokes], (port) => port.line)) {
    const xs = ports.map((port) => port.x).sort((a, b) => a - b);
    const arrow = { bundle, ports, left: xs[0], right: xs.at(-1), captions: [] };
    const away = line === hub.line ? spokes.filter((port) => port.line !== line) : [hub];
    const caption = makeCaption(bundle.caption, arrow.left, arrow.right);
    const fits = arrow.right - arrow.left > 2 * caption.half + 4;
    if (fits) arrow.captions.push(caption);
    if (away.length) addStub(arrow, away, fits ? "" : `${bundle.caption} `, width);
    else if (!fits) addBeside(arrow, caption, true, 2, width);
    line.arrows.push(arrow);
  }
}

/** A caption may sit anywhere between `from` and `to`, and starts in the middle. */
function makeCaption(text, from, to, mention = "") {
  const half = measure(text + mention, "caption") / 2 + 2;
  return { text, mention, from, to, half, x: (from + to) / 2 };
}

/** Puts a caption past one end of an arrow, on the preferred side if both have room. Returns its near edge. */
function addBeside(arrow, caption, preferRight, distance, width) {
  const length = 2 * caption.half + distance;
  const [roomLeft, roomRight] = [arrow.left - length, width - arrow.right - length];
  const rightwards = Math.min(roomLeft, roomRight) >= 0 ? preferRight : roomRight > roomLeft;
  const edge = rightwards ? arrow.right + distance : arrow.left - distance;
  caption.from = caption.to = caption.x = edge + (rightwards ? caption.half : -caption.half);
  arrow.captions.push(caption);
  return edge;
}

function addStub(arrow, away, label, width) {
  const below = away[0].line.index > arrow.ports[0].line.index;
  const mention = shorten(away[0].entity.mention, 18) + (away.length > 1 ? ` +${away.length - 1}` : "");
  const caption = makeCaption(`${label}${below ? "↓" : "↑"} `, 0, 0, mention);
  arrow.stub = addBeside(arrow, caption, below, 10, width);
}

/** Short arrows lie lowest, and lone stubs highest: like stairs, so that none crosses the caption of the next. */
function compareHeights(a, b) {
  const lone = (arrow) => arrow.ports.length === 1;
  const step = (arrow) => (arrow.stub > arrow.right ? -arrow.stub : arrow.stub);
  return lone(a) - lone(b) || (lone(a) ? step(a) - step(b) : a.to - a.from - (b.to - b.from));
}

/** Gives each arrow of a line a `lane` above all lower ones that it overlaps. Returns the number of lanes. */
function stackArrows(arrows) {
  for (const arrow of arrows) {
    arrow.from = Math.min(arrow.left, ...arrow.captions.map(({ x, half }) => x - half));
    arrow.to = Math.max(arrow.right, ...arrow.captions.map(({ x, half }) => x + half));
  }
  arrows.sort(compareHeights);
  arrows.forEach((arrow, i) => {
    const under = arrows.slice(0, i).filter((other) => other.from < arrow.to + 4 && arrow.from < other.to + 4);
    arrow.lane = largest(under.map((other) => other.lane + 1));
  });
  for (const arrow of arrows) {
    const passing = arrows.filter((other) => other.lane >= arrow.lane).flatMap((other) => other.ports);
    for (const caption of arrow.captions) dodge(caption, passing.map((port) => port.x));
  }
  return largest(arrows.map((arrow) => arrow.lane + 1));
}

/** Moves a caption to the widest stretch of its arrow that no upright line crosses, if it fits there. */
function dodge(caption, uprights) {
  const stops = uprights.filter((x) => caption.from <= x && x <= caption.to).sort((a, b) => a - b);
  let widest = 2 * caption.half;
  for (let i = 1; i < stops.length; i++) {
    const room = stops[i] - stops[i - 1];
    if (room > widest) [widest, caption.x] = [room, stops[i] - room / 2];
  }
}
