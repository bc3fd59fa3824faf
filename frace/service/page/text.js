// What the server sends reaches the page only as text, so it can never become markup.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function figure(value, digits = 4) {
  if (typeof value !== "number") return String(value ?? "–");
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e15)) return value.toExponential(digits - 1);
  return value.toLocaleString("en", { maximumSignificantDigits: Math.max(digits, String(Math.round(size)).length) });
}

// A function that writes these values with as many digits as it takes to tell them apart.
function figuresOf(values) {
  const distinct = [...new Set(values.map((value) => (typeof value === "number" ? +value.toPrecision(15) : value)))];
  let digits = 4;
  while (digits < 17 && new Set(distinct.map((value) => figure(value, digits))).size < distinct.length) digits++;
  return (value) => figure(value, digits);
}

const settings = (params) => Object.entries(params).map(([name, value]) => `${name}=${value}`).join(", ");

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text; // or a selection would not outlast a poll
}

function fill(within, texts) {
  for (const element of $$("[data-show]", within)) {
    if (element.dataset.show in texts) setText(element, String(texts[element.dataset.show]));
  }
}

// Children are reused, so that focus and clicks survive a poll.
function fillChildren(parent, records, create, show) {
  while (parent.children.length > records.length) parent.lastElementChild.remove();
  records.forEach((record, index) => show(parent.children[index] ?? parent.appendChild(create()), record));
}

const fillLines = (parent, lines) => fillChildren(parent, lines.filter(Boolean), () => make("p"), setText);

// A column has a title and either a `text` for each record, or the `key` of a number, perhaps with an `interval`.
function fillTable(body, columns, records, decorate = () => {}) {
  const table = body.closest("table");
  const kind = (column) => (column.text ? (column.wide ? "wide" : "") : "number");
  table.hidden = !records.length;
  fillChildren($("thead tr", table), columns, () => make("th"), (cell, column) => {
    cell.className = kind(column);
    setText(cell, column.title);
  });
  const writers = columns.map((column) => column.text ?? numberWriter(column, records));
  fillChildren(body, records, () => make("tr", {}, ...columns.map(() => make("td"))), (row, record) => {
    columns.forEach((column, index) => {
      const cell = row.cells[index];
      Object.assign(cell.dataset, { label: column.title, column: column.key ?? "" });
      cell.className = kind(column);
      if (column.title) setText(cell, String(writers[index](record)));
    });
    decorate(row, record);
  });
}

function numberWriter({ key, interval }, records) {
  const write = figuresOf(records.map((record) => record[key]));
  return (record) => {
    const [low, high] = [record[`${interval}_low`], record[`${interval}_high`]];
    return write(record[key]) + (low == null ? "" : ` (${write(low)}\u00a0to\u00a0${write(high)})`);
  };
}
