"use strict";
const byId = (id) => document.getElementById(id);
const { counts, colours } = JSON.parse(byId("histogram").dataset.histogram);
const cards = [...byId("faces").children].map((element) => ({
  element,
  confidences: JSON.parse(element.dataset.confidences),
}));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const number = (value) => value.toLocaleString("en");

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Counts are on a log scale, or the few bad faces would not show beside the many good ones.
function drawHistogram(bins, binsBelow) {
  const chart = byId("histogram");
  const [left, right, top, bottom] = [76, 750, 10, 150];
  const largest = Math.max(10, ...bins);
  const x = (bin) => left + ((right - left) * bin) / bins.length;
  const y = (count) => bottom - ((bottom - top) * Math.log(2 * count)) / Math.log(2 * largest);
  chart.replaceChildren();
  for (let count = 1; count <= largest; count *= 10) {
    add(chart, "line", { x1: left, x2: right, y1: y(count), y2: y(count) });
    add(chart, "text", { x: left - 6, y: y(count) + 4, "text-anchor": "end" }, number(count));
  }
  bins.forEach((count, bin) => {
    if (!count) return;
    const size = { x: x(bin), y: y(count), width: x(1) - x(0), height: bottom - y(count) };
    const look = { fill: colours[bin], class: bin < binsBelow ? "" : "above" };
    add(add(chart, "rect", { ...size, ...look }), "title", {}, `faces: ${number(count)}`);
  });
  for (let tick = 0; tick <= 10; tick += 2) {
    const place = { x: x((bins.length * tick) / 10), y: bottom + 16, "text-anchor": "middle" };
    add(chart, "text", place, tick / 10);
  }
  const at = x(binsBelow);
  add(chart, "line", { class: "threshold", x1: at, x2: at, y1: top, y2: bottom });
  add(chart, "text", { x: (left + right) / 2, y: bottom + 34, "text-anchor": "middle" }, "confidence");
  const turned = { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` };
  add(chart, "text", { ...turned, "text-anchor": "middle" }, "faces (log scale)");
}

function update() {
  const landmark = byId("landmark").value;
  const threshold = byId("threshold").valueAsNumber;
  const confidence = (card) => card.confidences[landmark];
  const shown = cards
    .filter((card) => confidence(card) < (threshold === 1 ? Infinity : threshold))
    .sort((a, b) => confidence(a) - confidence(b));
  byId("faces").replaceChildren(...shown.map((card) => card.element));
  byId("faces").classList.toggle("bare", !byId("marks").checked);
  for (const mark of byId("faces").querySelectorAll("g")) {
    mark.classList.toggle("other", landmark !== "face" && mark.dataset.point !== landmark);
  }
  const binsBelow = Math.round(threshold * colours.length);
  const below = sum(counts[landmark].slice(0, binsBelow));
  byId("threshold-value").value = threshold.toFixed(2);
  byId("count").textContent = `Showing ${number(shown.length)} of ${number(below)} such faces`;
  drawHistogram(counts[landmark], binsBelow);
}

byId("filters").addEventListener("input", update);
window.addEventListener("pageshow", update);
