// Controls are made from the API's own description of its fields, so that none can be missing.

const PLACEHOLDERS = { start: "name=value, name=value" };

let schemas = {};

// The service puts a field's name in backticks. Only a message's last paragraph is its own.
function withLabels(message) {
  const bodies = ["Launch", "Validate", "Aos", "Cmaes", "compare"].map((name) => schemas[name]?.properties ?? {});
  const advice = message.lastIndexOf("\n\n") + 1;
  const labelled = message.slice(advice).replace(/`(?:aos\.|cmaes\.)?(\w+)[^`]*`/g, (whole, name) => {
    const field = bodies.find((fields) => fields[name])?.[name];
    return field && "group" in field ? `“${field.title}”` : whole;
  });
  return message.slice(0, advice) + labelled;
}

function readSchemas(description) {
  const query = description.paths["/api/compare"].get.parameters.map(({ name, schema }) => [name, schema]);
  schemas = { ...description.components.schemas, compare: { properties: Object.fromEntries(query) } };
}

function control(name, field, id) {
  const kind = field.anyOf[0];
  const choices = kind.type === "boolean" ? [["yes", "true"], ["no", "false"]] : kind.enum?.map((each) => [each, each]);
  let input = make("input", { placeholder: PLACEHOLDERS[name] ?? "", autocomplete: "off", spellcheck: false });
  if (name === "accept_changed_target") input = make("input", { type: "checkbox" });
  else if (choices) input = make("select", {}, new Option("default", ""), ...choices.map((pair) => new Option(...pair)));
  Object.assign(input, { name, id });
  input.dataset.kind = kind.type === "array" ? `array of ${kind.items.type ?? "values"}` : kind.type;
  input.setAttribute("aria-describedby", `${id}-hint`);
  const hint = make("small", { id: `${id}-hint` }, field.description);
  return make("div", { className: "control" }, make("label", { htmlFor: id }, field.title), input, hint);
}

// With `open`, the groups are folded, except those named.
function addControls(parent, schema, open = null) {
  const fields = Object.entries(schemas[schema].properties).filter(([, field]) => "group" in field);
  const groups = new Map(["", ...(open ?? [])].map((group) => [group, []]));
  for (const [name, field] of fields) {
    const group = open ? field.group : "";
    groups.set(group, [...(groups.get(group) ?? []), control(name, field, `${schema}-${name}`)]);
  }
  for (const [group, controls] of groups) {
    const grid = make("div", { className: "fields" }, ...controls);
    if (group) parent.append(make("details", { open: open.includes(group) }, make("summary", {}, group), grid));
    else if (controls.length) parent.append(grid);
  }
}

const words = (text, between = /[,;]/) => text.split(between).map((word) => word.trim()).filter(Boolean);

function candidate(text) {
  const pairs = words(text).map((word) => word.split(/\s*=\s*(.*)/));
  if (pairs.some((pair) => !pair[1])) throw new Error(`Write a candidate as name=value, name=value, not “${text}”.`);
  return Object.fromEntries(pairs.map(([name, value]) => [name, typed(value)]));
}

const READERS = {
  string: (text) => text,
  object: candidate,
  "array of object": (text) => words(text, ";").map(candidate),
  "array of string": (text) => words(text),
  "array of integer": (text) => words(text).map(typed),
  "array of values": (text) => words(text).map(typed),
};

// Only what has been filled in, so that all else stays the race's own.
function valuesOf(parent) {
  const texts = $$("[data-kind]", parent).map((input) => {
    const text = input.type === "checkbox" ? (input.checked ? "true" : "") : input.value.trim();
    return [input, text];
  });
  const read = ([input, text]) => [input.name, (READERS[input.dataset.kind] ?? typed)(text)];
  return Object.fromEntries(texts.filter(([, text]) => text).map(read));
}

// `a, b, c` is a list. `LOW:HIGH` and `LOW:HIGH:log` are ranges, of integers if both bounds are.
function parameter(text) {
  const [low, high, scale] = words(text, ":");
  if (!high || [low, high].some((bound) => typeof typed(bound) === "string")) return words(text).map(typed);
  if (scale && scale !== "log") throw new Error(`Write a range as 1:9 or 0.001:1.0:log, not “${text}”.`);
  const type = /^-?\d+ -?\d+$/.test(`${low} ${high}`) ? "integer" : "real";
  return { type, low: typed(low), high: typed(high), log: Boolean(scale) };
}

// Runs `work` with its button held, and puts its text or its error in `output`.
async function act(button, output, work) {
  const race = selected;
  let text, failed = false;
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  output.textContent = "";
  try {
    text = await work(race);
  } catch (error) {
    [text, failed] = [error.message, true];
  }
  await refresh(); // first, since a race that has changed loses its old statements
  if (race === selected || output.closest("dialog")) {
    output.textContent = text ?? "";
    output.classList.toggle("error", failed);
  }
  button.ariaDisabled = "false";
}

function onSubmit(form, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    act($("[type=submit]", form), $("[role=status], [role=alert]", form), work);
  };
}
