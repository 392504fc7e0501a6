// Whatever comes from the data is put in the page as text, never as markup.

const SCORES = { miou: "mIoU", recall: "Recall", boundf: "BoundF", ari: "ARI", fg_ari: "FG-ARI" };
const PASSES = ["RGB", "depth", "normals", "motion", "true masks"];
const UNLISTED = ["frame", "parent_row"];
const WORST = 10;
const PLAY_MILLISECONDS = 140;

const $ = (id) => document.getElementById(id);
const index = JSON.parse($("index").textContent);
const state = { sheet: null, level: null, row: null, player: null };

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const button = (onclick, ...children) => make("button", { type: "button", onclick }, ...children);
const jpeg = (data) => `data:image/jpeg;base64,${data}`;
const captionOf = (frame) => `${frame.clip} / ${frame.frame}`;

// Reading a frame

async function unpack(text, Type) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

async function readSheet(number) {
  const sheet = { number, ...JSON.parse($(`frame-${number}`).textContent) };
  sheet.pixels = await unpack(sheet.pixels, Int32Array);
  for (const [depth, level] of sheet.levels.entries()) {
    const values = await unpack(level.values, Float32Array);
    const width = level.columns.length + 3; // a row ends with the node's colour
    level.nodes = Array.from({ length: values.length / width }, (_, row) => {
      const cells = values.subarray(row * width, (row + 1) * width);
      const columns = Object.fromEntries(level.columns.map((name, column) => [name, cells[column]]));
      return { level: depth, row, columns, colour: cells.slice(-3), children: [] };
    });
    for (const child of sheet.levels[depth - 1]?.nodes ?? []) {
      child.parent = level.nodes[child.columns.parent_row];
      child.parent.children.push(child);
    }
  }
  return sheet;
}

function ancestor(node, level) {
  return node.level < level ? ancestor(node.parent, level) : node;
}

const nodesAt = (level) => state.sheet.levels[level].nodes;
const selected = () => nodesAt(state.level)[state.row];
const largestFirst = (nodes) => [...nodes].sort((a, b) => b.columns.area_px - a.columns.area_px);

// Drawing

function drawRegions() {
  const { pixels, shape: [height, width] } = state.sheet;
  const owners = nodesAt(0).map((part) => ancestor(part, state.level));
  const [chosen, tint] = [selected(), 255 * $("tint").value];
  const picture = new ImageData(width, height);
  pixels.forEach((part, at) => {
    const node = owners[part];
    const differs = (other) => owners[pixels[other] ?? part] !== node;
    const x = at % width;
    const ahead = (x + 1 < width && differs(at + 1)) || differs(at + width);
    const behind = (x > 0 && differs(at - 1)) || differs(at - width);
    const outlined = node === chosen && (ahead || behind);
    picture.data.set(outlined ? [255, 255, 255] : node.colour, 4 * at);
    picture.data[4 * at + 3] = outlined ? 255 : tint * (ahead ? 1.6 : node.columns.background ? 0.5 : 1);
  });
  Object.assign($("regions"), { width, height }).getContext("2d").putImageData(picture, 0, 0);
}

function nodeButton(node) {
  const swatch = make("span", { className: "swatch" });
  swatch.style.background = `rgb(${node.colour.join(" ")})`;
  const name = node.columns.background ? `background, row ${node.row}` : `id ${node.columns.id}`;
  const element = button(() => select(node.level, node.row), swatch, `${state.sheet.levels[node.level].name}: ${name}`);
  element.ariaPressed = node === selected();
  return element;
}

function drawNode() {
  const node = selected();
  if (!node) return $("node").replaceChildren(make("p", { className: "hint" }, "Click a region, or a node in the tree."));
  const text = (value) => (Number.isInteger(value) ? `${value}` : value.toFixed(Math.abs(value) < 100 ? 2 : 0));
  const rows = Object.entries(node.columns)
    .filter(([name, value]) => !UNLISTED.includes(name) && !Number.isNaN(value))
    .map(([name, value]) => make("tr", {}, make("th", {}, name), make("td", {}, text(value))));
  const relatives = (id, heading, nodes) =>
    nodes.length ? make("div", { id }, make("h2", {}, heading), ...nodes.map(nodeButton)) : "";
  $("node").replaceChildren(
    nodeButton(node),
    make("table", {}, ...rows),
    relatives("parent", "Parent", node.parent ? [node.parent] : []),
    relatives("children", `Children (${node.children.length})`, largestFirst(node.children)),
  );
}

function branch(node) {
  if (!node.children.length) return nodeButton(node);
  const details = make("details", {}, make("summary", {}, nodeButton(node)));
  const fill = () => details.childElementCount > 1 || details.append(...largestFirst(node.children).map(branch));
  details.ontoggle = fill;
  details.open = Boolean(selected()) && state.level <= node.level && ancestor(selected(), node.level) === node;
  if (details.open) fill();
  return details;
}

function drawTree() {
  const objects = [...state.sheet.levels.at(-1).nodes];
  objects.sort((a, b) => a.columns.background - b.columns.background || a.columns.id - b.columns.id);
  $("tree").replaceChildren(...objects.map(branch));
}

function drawPasses() {
  const rows = state.sheet.passes;
  const names = PASSES.filter((name) => rows.some(([, pictures]) => name in pictures));
  const cell = (row, name, data) => make("td", {}, data ? make("img", { src: jpeg(data), alt: `${row} ${name}` }) : "");
  const line = ([row, pictures]) =>
    make("tr", {}, make("th", {}, row), ...names.map((name) => cell(row, name, pictures[name])));
  const head = make("tr", {}, ...["", ...names].map((name) => make("th", {}, name)));
  $("passes").replaceChildren(make("thead", {}, head), make("tbody", {}, ...rows.map(line)));
}

function drawScores(element, heading, scores) {
  const known = Object.entries(SCORES).filter(([key]) => scores?.[key] != null);
  const spans = known.map(([key, name]) => make("span", {}, `${name} `, make("b", {}, scores[key].toFixed(3))));
  element.replaceChildren(...(known.length ? [make("span", {}, heading), ...spans] : []));
}

// Changing what is shown

function select(level, row) {
  Object.assign(state, { level, row });
  const switchTo = (other) => select(other, selected() && other >= level ? ancestor(selected(), other).row : null);
  const buttons = state.sheet.levels.map(({ name }, other) =>
    Object.assign(button(() => switchTo(other), name), { ariaPressed: other === level }));
  $("levels").replaceChildren(...buttons);
  drawRegions();
  drawNode();
  drawTree();
}

async function show(number) {
  $("scrubber").value = number;
  const sheet = await readSheet(number);
  if (number !== $("scrubber").valueAsNumber) return; // the scrubber has moved on
  const [frame, top] = [index.frames[number], sheet.levels.length - 1];
  const sameClip = index.frames[state.sheet?.number]?.clip === frame.clip;
  const followed = sameClip && state.level === top && selected()?.columns.id;
  state.sheet = sheet;
  $("stage").style.setProperty("--aspect", sheet.shape[1] / sheet.shape[0]);
  $("input").src = jpeg(sheet.input);
  $("caption").textContent = $("caption").title = captionOf(frame);
  drawScores($("scores"), "This frame:", frame.scores);
  drawPasses();
  select(state.level ?? top, followed ? nodesAt(top).findIndex((node) => node.columns.id === followed) : null);
}

function step(by) {
  show(($("scrubber").valueAsNumber + by + index.frames.length) % index.frames.length);
}

function pick({ offsetX, offsetY, target }) {
  const [height, width] = state.sheet.shape;
  const cell = (offset, shown, count) => Math.min(Math.max(Math.floor((offset / shown) * count), 0), count - 1);
  const at = cell(offsetY, target.clientHeight, height) * width + cell(offsetX, target.clientWidth, width);
  select(state.level, ancestor(nodesAt(0)[state.sheet.pixels[at]], state.level).row);
}

function playOrPause() {
  state.player = state.player ? clearInterval(state.player) : setInterval(() => step(1), PLAY_MILLISECONDS);
  $("play").textContent = state.player ? "Pause" : "Play";
}

function describe() {
  const { title, frames, parsed, total, scores } = index;
  const count = (number) => number.toLocaleString("en");
  document.title = `${title} - psgnet`;
  $("title").textContent = title;
  $("sampling").textContent =
    frames.length === total ? `${count(total)} ${total === 1 ? "frame" : "frames"}.`
    : `A sample: ${count(frames.length)} of ${count(total)} frames are shown.`;
  if (parsed < total) $("sampling").append(` ${count(parsed)} were parsed, in stretches; ids start anew in each.`);
  drawScores($("overall"), `Mean of ${count(scores?.frames ?? 0)} labelled frames:`, scores);

  const scored = [...frames.entries()].filter(([, frame]) => frame.scores?.miou != null);
  const worst = scored.sort(([, a], [, b]) => a.scores.miou - b.scores.miou).slice(0, WORST);
  const item = ([number, frame]) =>
    make("li", {}, button(() => show(number), make("b", {}, frame.scores.miou.toFixed(2)), ` ${captionOf(frame)}`));
  $("worst").querySelector("ol").append(...worst.map(item));
  $("worst").hidden = !worst.length;
}

$("scrubber").max = index.frames.length - 1;
$("scrubber").oninput = () => step(0);
$("tint").oninput = drawRegions;
$("regions").onclick = pick;
$("play").onclick = playOrPause;
document.onkeydown = ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && target.type !== "range") step(by);
};
describe();
show(0);
