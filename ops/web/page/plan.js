// The plan as a graph, with rows flowing upwards, and the table of one node's segments.

import { bar, buttons, byId, bytes, count, duration, element, status, visible } from "./show.js";

const card = { width: 236, height: 84, gapX: 20, gapY: 26 };
const svg = "http://www.w3.org/2000/svg";
// More segments than this share bars, each showing its busiest.
const maxBars = 48;
// A wide graph shrinks to this, and then scrolls.
const minZoom = 0.75;

const title = (node) => visible(node.title.split("  (slice")[0]);
const rowsOf = (segment) => Math.max(segment.rows_in, segment.rows_out);

// place gives each leaf a column, and centres each parent over its inputs. Nodes come parents first.
function place(nodes) {
  const places = nodes.map((node) => ({ y: node.depth * (card.height + card.gapY), inputs: [] }));
  const path = [];
  let columns = 0;
  nodes.forEach((node, at) => {
    path.length = node.depth;
    path.at(-1)?.inputs.push(places[at]);
    places[at].parent = path.at(-1);
    path.push(places[at]);
    if (!(nodes[at + 1]?.depth > node.depth)) places[at].x = columns++ * (card.width + card.gapX);
  });
  for (const parent of places.toReversed()) parent.x ??= (parent.inputs[0].x + parent.inputs.at(-1).x) / 2;
  return places;
}

function edge(from, node) {
  const [x1, y1, x2, y2] = [from.x + card.width / 2, from.y, from.parent.x + card.width / 2, from.parent.y + card.height];
  const path = document.createElementNS(svg, "path");
  path.setAttribute("d", `M${x1} ${y1} C${x1} ${y2}, ${x2} ${y1}, ${x2} ${y2}`);
  path.setAttribute("stroke-width", 1 + Math.log10(1 + node.rows_out) * 0.7);
  path.setAttribute("class", node.state);
  return path;
}

function segmentBars(node) {
  const each = Math.ceil(node.segments.length / maxBars);
  const most = Math.max(1, ...node.segments.map(rowsOf));
  const bars = element("span", "segments");
  for (let from = 0; from < node.segments.length; from += each) {
    const busiest = node.segments.slice(from, from + each).reduce((a, b) => rowsOf(b) > rowsOf(a) ? b : a);
    const one = element("span", busiest.stale ? "stale" : busiest.state);
    one.style.height = `${Math.max(100 * rowsOf(busiest) / most, 6)}%`;
    bars.append(one);
  }
  return bars;
}

function fillCard(button, node) {
  const extra = node.spilled_bytes ? `${bytes(node.spilled_bytes)} spilled`
    : node.motion_bytes ? `${bytes(node.motion_bytes)} sent`
    : node.memory_bytes >= 1 << 20 ? bytes(node.memory_bytes) : duration(node.seconds);
  button.title = [node.title, ...node.details ?? []].map(visible).join("\n");
  button.replaceChildren(
    element("strong", "", title(node)),
    element("span", "facts",
      element("span", "", `${count(node.rows_out)} rows `, element("span", "muted", `of ~${count(node.estimated_rows)}`)),
      element("span", "muted", element("span", `word ${node.stale ? "stale" : node.state}`, status(node)), ` · ${extra}`)),
    segmentBars(node),
    bar(node.progress, node.state));
}

export function showGraph(query, chosen, choose) {
  const nodes = query.plan ?? [];
  const graph = byId("graph");
  const places = place(nodes);
  const width = Math.max(0, ...places.map((at) => at.x + card.width));
  const height = Math.max(0, ...places.map((at) => at.y + card.height));
  const zoom = Math.max(Math.min((byId("viewport").clientWidth - 2 * card.gapX) / width, 1), minZoom);
  Object.assign(graph.style, { width: `${width}px`, height: `${height}px`, zoom });
  buttons(graph, nodes, choose, (button, node, at) => {
    button.className = "card";
    button.classList.toggle("chosen", node.id === chosen);
    button.classList.toggle("blamed", query.advice.some((advice) => advice.node === node.id));
    Object.assign(button.style, { left: `${places[at].x}px`, top: `${places[at].y}px`, width: `${card.width}px`, height: `${card.height}px` });
    fillCard(button, node);
  });
  const edges = document.createElementNS(svg, "svg");
  edges.setAttribute("width", width);
  edges.setAttribute("height", height);
  edges.append(...places.flatMap((from, at) => from.parent ? [edge(from, nodes[at])] : []));
  graph.querySelector("svg")?.remove();
  graph.append(edges);
}

export function showNode(node) {
  if (!node) {
    byId("node").replaceChildren(element("p", "muted", "There is no plan to show."));
    return;
  }
  const most = Math.max(1, ...node.segments.map(rowsOf));
  const row = (tag, ...cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const rows = node.segments.map((segment) => {
    const line = row("td", segment.segment < 0 ? "coord." : String(segment.segment), bar(rowsOf(segment) / most, segment.state),
      count(segment.rows_in), count(segment.rows_out), duration(segment.seconds), segment.memory_bytes ? bytes(segment.memory_bytes) : "", status(segment));
    line.title = `${segment.host}: ${bytes(segment.spilled_bytes)} spilled, ${bytes(segment.motion_bytes)} sent`;
    return line;
  });
  byId("node").replaceChildren(
    element("h3", "", title(node), element("span", "muted", ` slice ${node.slice}`)),
    ...(node.details ?? []).map((detail) => element("code", "", visible(detail))),
    element("table", "", row("th", "Seg.", "", "In", "Out", "CPU", "Memory", "State"), ...rows));
}
