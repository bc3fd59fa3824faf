// The form for a new race.

const launchForm = $("#launch form");
const launchFields = launchForm.elements;
const SOURCES = { aos: "An AOS combo", cmaes: "The modular CMA-ES", none: "None: I tell the costs" };

let catalog = null;

const gridInputs = () => $$("#grid input");

function setChoices(select, choices) {
  select.replaceChildren(...choices.map((choice) => new Option(choice)));
}

function showGrid() {
  const labels = Object.entries(catalog.aos.grids[launchFields.selection.value] ?? {}).map(([name, values]) =>
    make("label", {}, `Values of ${name}`, make("input", { name, value: values.join(", "), required: true })),
  );
  $("#grid").replaceChildren(...labels);
  showSource();
}

function showSource() {
  for (const part of $$("fieldset", launchForm)) part.hidden = part.disabled = part.id !== launchFields.source.value;
  const size = gridInputs().reduce((product, input) => product * words(input.value).length, 1);
  const listed = gridInputs().length && !gridInputs().some((input) => input.value.includes(":"));
  $("#size").textContent = `${listed ? `Candidates in this grid: ${figure(size)}. ` : ""}` +
    "Under a budget, candidates are sampled, and a range such as 0.01:100:log will do.";
}

async function openLaunch() {
  catalog = await ask("api/catalog");
  launchForm.reset(); // or the last race's options would override a file's own
  setChoices(launchFields.problem, catalog.aos.problems);
  setChoices(launchFields.selection, [...Object.keys(catalog.aos.grids), "all"]);
  setChoices(launchFields.credit, [...catalog.aos.credits, "all"]);
  const sources = [...Object.entries(SOURCES), ...catalog.files.map((file) => [file, file])];
  launchFields.source.replaceChildren(...sources.map(([value, label]) => new Option(label, value)));
  launchFields.jobs.placeholder = catalog.cores;
  $("#launch-error").textContent = "";
  showGrid();
  $("#launch").showModal();
}

function numbers(input) {
  const wrong = words(input.value, /[,;:]/).find((word) => word !== "log" && typeof typed(word) === "string");
  if (wrong) throw new Error(`“${wrong}” is not a number. List the values of ${input.name} as in 0.1, 0.5.`);
  return parameter(input.value);
}

function declared(line) {
  const [name, values] = line.split(/\s*=\s*(.*)/);
  if (!values) throw new Error(`Write a parameter as name = a, b, c or name = 1:9, not “${line}”.`);
  return [name, parameter(values)];
}

const targets = {
  aos() {
    const combo = ["problem", "selection", "credit"].map((role) => [role, launchFields[role].value]);
    const space = Object.fromEntries(gridInputs().map((input) => [input.name, numbers(input)]));
    return { aos: { ...Object.fromEntries(combo), ...valuesOf($("#aos")) }, space };
  },
  cmaes: () => ({ cmaes: valuesOf($("#cmaes")) }),
  none: () => ({
    space: Object.fromEntries(words(launchFields.space.value, "\n").map(declared)),
    forbidden: words(launchFields.forbidden.value, "\n"),
  }),
};

// A request that has gone cannot be called back, so meanwhile there is no Cancel to pretend otherwise.
function holdOpen(held) {
  $("#cancel").disabled = held;
  $("#launch").setAttribute("closedby", held ? "none" : "closerequest");
  $("#submit").textContent = held ? "Launching…" : "Launch";
}

async function launch() {
  const source = launchFields.source.value;
  const body = { ...(targets[source]?.() ?? { file: source }), ...valuesOf($("#options")) };
  holdOpen(true);
  try {
    select((await ask("api/races", body)).name);
    $("#launch").close();
  } finally {
    holdOpen(false);
  }
}

$("#new").onclick = () => act($("#new"), $("#connection"), openLaunch);
launchFields.selection.onchange = showGrid;
launchForm.oninput = showSource;
onSubmit(launchForm, launch);
