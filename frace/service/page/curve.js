// The leader's cost against what the race has spent. It is drawn at the size shown, so that its text stays readable.

const CURVE_HEIGHT = 210;
const LETTER_WIDTH = 7.2;

let shownCurve = null;

function shape(tag, attributes, ...children) {
  const element = document.createElementNS($("#curve svg").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function roundTicks(low, high, most, least = 0) {
  const rough = Math.max((high - low) / most, least), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step + 0);
}

// `share` is a cost's height, from 0 to 1. Costs that span orders of magnitude get a logarithmic scale.
function costAxis(costs) {
  const log = Math.min(...costs) > 0 && Math.max(...costs) > 100 * Math.min(...costs);
  const scaled = log ? Math.log10 : (cost) => cost;
  let [low, high] = [scaled(Math.min(...costs)), scaled(Math.max(...costs))];
  const margin = Math.max((high - low) * 0.08, Math.abs(high) * (high > low ? 1e-12 : 0.1)) || 1;
  [low, high] = [low - margin, high + margin];
  const ticks = log ? roundTicks(low, high, 5, 1).map((power) => 10 ** power) : roundTicks(low, high, 5);
  return { ticks, share: (cost) => (scaled(cost) - low) / (high - low) };
}

function drawCurve(picture, { leaders, spent, unit, default: standard }) {
  const finite = (each) => Number.isFinite(each?.cost);
  const points = leaders.filter(finite), costs = [...points, standard].filter(finite).map((each) => each.cost);
  const axis = costAxis(costs), labels = axis.ticks.map(figuresOf(axis.ticks));
  const left = 10 + LETTER_WIDTH * Math.max(...labels.map((label) => label.length), 1);
  const right = picture.clientWidth - 24, bottom = CURVE_HEIGHT - 38;
  const x = (since) => left + ((right - left) * since) / spent;
  const y = (cost) => bottom - (bottom - 8) * axis.share(cost);
  const level = (cost, kind) => shape("line", { x1: left, x2: right, y1: y(cost), y2: y(cost), class: kind });
  const text = (words, x, y, anchor) => shape("text", { x, y, "text-anchor": anchor }, words);
  const dot = (point) => shape(
    "circle",
    { cx: x(point.since), cy: y(point.cost), r: 3, class: point.is_bound ? "bound" : "" },
    shape("title", {}, `Candidate ${point.candidate}: ${costOf(point)}`),
  );
  const steps = points.map((point, n) => (n ? `H${x(point.since)}V` : `M${x(point.since)},`) + y(point.cost));
  const across = roundTicks(0, spent, (right - left) / 80, unit === "Runs" ? 1 : 0);
  picture.setAttribute("height", CURVE_HEIGHT);
  picture.replaceChildren(
    ...axis.ticks.flatMap((tick, n) => [level(tick, "grid"), text(labels[n], left - 6, y(tick) + 4, "end")]),
    ...across.map((since) => text(figure(since), x(since), bottom + 16, "middle")),
    text(unit, (left + right) / 2, bottom + 33, "middle"),
    ...(finite(standard) ? [level(standard.cost, "default")] : []),
    shape("path", { d: `${steps.join("")}H${right}` }),
    ...points.map(dot),
  );
}

const costOf = (point) => (point.is_bound ? "at least " : "") + figure(point.cost);

function showCurve(curve) {
  shownCurve = curve;
  $("#curve").hidden = !curve;
  if (!curve) return;
  drawCurve($("#curve svg"), curve);
  const caption = [
    `The ${curve.average} cost of the candidate that led at each moment, judged by all its runs so far.`,
    Number.isFinite(curve.default?.cost) && `The dashed line is the default (${costOf(curve.default)}).`,
    curve.leaders.some((point) => point.is_bound) && "A hollow dot has capped runs, and is a lower bound.",
  ];
  setText($("#curve figcaption"), caption.filter(Boolean).join(" "));
  setText($("#curve p"), curve.convergence);
}

// Apart from the other findings, since a large race's takes a while.
let curveWanted = null, curveIsLoading = false;

async function loadCurve(race) {
  curveWanted = race;
  if (curveIsLoading) return;
  curveIsLoading = true;
  try {
    while (curveWanted !== null) {
      const name = curveWanted;
      curveWanted = null;
      const curve = await ask(about(name, "curve"));
      if (name === selected) showCurve(curve);
    }
  } catch {
    loadedFor = null; // the next poll tries again
  } finally {
    curveIsLoading = false;
  }
}

window.onresize = () => showCurve(shownCurve);
