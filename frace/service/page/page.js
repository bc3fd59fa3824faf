// What the server sends reaches the page only as textContent, so it can never become markup.
// The token lives in this tab's sessionStorage. With no cookie, other sites have nothing to ride on.

const POLL_MILLISECONDS = 1000;
const WHOLE_OPTIONS = ["seed", "jobs", "min_runs", "max_runs", "budget"];

const $ = (selector, within = document) => within.querySelector(selector);
const launchForm = $("#launch form");
const fields = launchForm.elements;

let catalog = null;
let selected = sessionStorage.getItem("race");
let shownBest = null; // what the table was last loaded for
let latestRefresh = 0;

async function call(path, body) {
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The service does not answer.");
  });
  if (response.status === 401) signOut("The service does not know this token.");
  if (!response.ok) {
    const refusal = await response.json().catch(() => ({}));
    throw new Error(refusal.detail ?? `The service answered with status ${response.status}.`);
  }
  return response;
}

const ask = async (path, body) => (await call(path, body)).json();

// The name goes in the query, because a browser would drop a name such as ".." from the path.
const about = (race, action, query = {}) => `races/-/${action}?${new URLSearchParams({ race, ...query })}`;

// ---- Showing ----

function figure(value) {
  if (typeof value !== "number") return value ?? "–";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e12)) return value.toExponential(3);
  return value.toLocaleString("en", size < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text; // or a selection would not outlast a poll
}

function fill(within, texts) {
  for (const element of within.querySelectorAll("[data-show]")) {
    if (element.dataset.show in texts) setText(element, String(texts[element.dataset.show]));
  }
}

// Rows are reused, so that focus and clicks survive a poll.
function fillRows(parent, template, records, show) {
  while (parent.children.length > records.length) parent.lastElementChild.remove();
  records.forEach((record, index) => {
    show(parent.children[index] ?? parent.appendChild($(template).content.firstElementChild.cloneNode(true)), record);
  });
}

function showProgress(within, race) {
  const survivors = `${figure(race.survivors)} of ${figure(race.candidates)}`;
  const ending = race.status === "finished" ? ` · stopped because ${race.stop_reason}` : "";
  within.dataset.status = race.status;
  $("progress", within).value = race.runs / (race.runs + race.runs_left || 1);
  fill(within, {
    name: race.name,
    status: race.status,
    brief: `${survivors} survivors · ${figure(race.runs)} runs`,
    about: `${race.target} · ${race.problem} · created ${new Date(race.created_at).toLocaleString()}${ending}`,
    survivors,
    blocks: figure(race.blocks),
    runs: figure(race.runs),
    left: figure(race.runs_left),
    message: race.message ?? "",
  });
}

function showRaces(races) {
  const filter = $("#filter").value.toLowerCase();
  const matching = races.filter((race) => `${race.name} ${race.status}`.toLowerCase().includes(filter));
  $("#no-races").hidden = races.length > 0;
  fillRows($("#races"), "#race-item", matching.reverse(), (item, race) => {
    showProgress(item, race);
    $("button", item).ariaCurrent = String(race.name === selected);
    $("button", item).onclick = () => {
      select(race.name);
      refresh();
    };
  });
}

async function showRace(race) {
  $("#race").hidden = !race;
  if (!race) return;
  const active = ["queued", "running"].includes(race.status);
  showProgress($("#race .card"), race);
  $("#stop").hidden = !active;
  $("#resume").hidden = active || race.status === "finished";
  const top = $("#top").value;
  const wanted = JSON.stringify([race, top]);
  if (wanted === shownBest) return;
  const best = await ask(about(race.name, "best", { top }));
  if (race.name !== selected) return;
  shownBest = wanted;
  fillRows($("#best"), "#candidate-row", best, showCandidate);
}

function showCandidate(row, standing) {
  row.classList.toggle("eliminated", !standing.survivor);
  fill(row, {
    ...standing,
    ...Object.fromEntries(["runs", "mean_rank", "median", "mean"].map((key) => [key, figure(standing[key])])),
    params: Object.entries(standing.params).map(([name, value]) => `${name}=${value}`).join(", "),
    survivor: standing.survivor ? "yes" : "no",
  });
  $("button", row).onclick = () => {
    $("#why input").value = standing.candidate;
    $("#why").requestSubmit();
  };
}

function select(name) {
  sessionStorage.setItem("race", (selected = name));
  shownBest = null;
  for (const stale of ["#outcome", "#explanation", "#best"]) $(stale).replaceChildren();
}

async function refresh() {
  if (!sessionStorage.getItem("token")) return;
  const ticket = ++latestRefresh;
  try {
    const races = await ask("races");
    if (ticket !== latestRefresh || !sessionStorage.getItem("token")) return;
    showSignedIn(true);
    if (races.length && !races.some((race) => race.name === selected)) select(races.at(-1).name);
    showRaces(races);
    await showRace(races.find((race) => race.name === selected));
    setText($("#connection"), "");
  } catch (error) {
    setText($("#connection"), sessionStorage.getItem("token") ? `${error.message} Trying again.` : "");
  }
}

// ---- Acting ----

// Runs `work` with its button held, and puts its text or its error in `output`.
async function act(button, output, work) {
  const race = selected;
  let text, failed = false;
  button.disabled = true;
  output.textContent = "";
  try {
    text = await work(race);
  } catch (error) {
    [text, failed] = [error.message, true];
  }
  if (race === selected) {
    output.textContent = text ?? "";
    output.classList.toggle("error", failed);
  }
  await refresh();
  button.disabled = false;
}

const raceActions = {
  stop: async (race) => void (await ask(about(race, "stop"), {})),
  resume: async (race) => void (await ask(about(race, "resume"), {})),
  async audit(race) {
    const { ok, explanation } = await ask(about(race, "audit"));
    if (!ok) throw new Error(explanation);
    return explanation;
  },
  async report(race) {
    const file = await (await call(about(race, "report"))).blob();
    const link = $("#download");
    URL.revokeObjectURL(link.href);
    link.href = $("#viewer iframe").src = URL.createObjectURL(file);
    link.download = `${race}.html`;
    $("#viewer").showModal();
  },
};
for (const [id, work] of Object.entries(raceActions)) {
  $(`#${id}`).onclick = () => act($(`#${id}`), $("#outcome"), work);
}

$("#why").onsubmit = async (event) => {
  event.preventDefault();
  const action = `why/${$("#why input").valueAsNumber}`;
  await act($("#why button"), $("#explanation"), async (race) => (await ask(about(race, action))).explanation);
  $("#why").scrollIntoView({ block: "nearest" });
};
$("#filter").oninput = $("#top").onchange = refresh;
for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}

// ---- Launching ----

const gridInputs = () => [...document.querySelectorAll("#grid input")];
const words = (input) => input.value.split(/[\s,;]+/).filter(Boolean);

function setChoices(select, choices) {
  const chosen = select.value;
  select.replaceChildren(...choices.map((choice) => new Option(choice, choice, false, choice === chosen)));
}

function showGrid() {
  const labels = Object.entries(catalog.aos.grids[fields.selection.value]).map(([name, values]) => {
    const label = document.createElement("label");
    const input = Object.assign(document.createElement("input"), { name, value: values.join(", "), required: true });
    label.append(`Values of ${name}`, input);
    return label;
  });
  $("#grid").replaceChildren(...labels);
  showForm();
}

function showForm() {
  $("#combo").hidden = $("#combo").disabled = Boolean(fields.file.value);
  const size = gridInputs().reduce((product, input) => product * words(input).length, 1);
  $("#size").textContent = `Candidates in this grid: ${figure(size)}. With a budget of runs, they are sampled.`;
}

async function openLaunch() {
  catalog = await ask("catalog");
  setChoices(fields.problem, catalog.aos.problems);
  setChoices(fields.selection, Object.keys(catalog.aos.grids));
  setChoices(fields.credit, catalog.aos.credits);
  setChoices(fields.file, catalog.files);
  fields.file.prepend(new Option("An AOS combo", "", true, true));
  $("#source").hidden = !catalog.files.length;
  fields.jobs.max = fields.jobs.placeholder = catalog.cores;
  fields.name.value = $("#launch-error").textContent = "";
  showGrid();
  $("#launch").showModal();
}

function numbers(input) {
  const wrong = words(input).find((word) => !Number.isFinite(Number(word)));
  if (wrong) throw new Error(`“${wrong}” is not a number. List the values of ${input.name} as in 0.1, 0.5.`);
  return words(input).map(Number);
}

async function launch() {
  const body = { name: fields.name.value.trim() || null };
  for (const key of WHOLE_OPTIONS) body[key] = fields[key].value ? fields[key].valueAsNumber : null;
  if (fields.file.value) {
    body.file = fields.file.value;
  } else {
    body.aos = { problem: fields.problem.value, selection: fields.selection.value, credit: fields.credit.value };
    body.space = Object.fromEntries(gridInputs().map((input) => [input.name, numbers(input)]));
  }
  select((await ask("races", body)).name);
  $("#launch").close();
}

$("#new").onclick = () => act($("#new"), $("#connection"), openLaunch);
fields.selection.onchange = showGrid;
launchForm.oninput = showForm;
launchForm.onsubmit = (event) => {
  event.preventDefault();
  act($("#submit"), $("#launch-error"), launch);
};

// ---- Signing in ----

function showSignedIn(signedIn) {
  for (const part of ["main", "#new", "#sign-out"]) $(part).hidden = !signedIn;
  $("#sign-in").hidden = signedIn;
}

function signOut(reason) {
  sessionStorage.removeItem("token");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  $("#sign-in-error").textContent = reason;
  showSignedIn(false);
}

function signInFromLink() {
  const [, token] = location.hash.split("#token=");
  if (token) {
    history.replaceState(null, "", location.pathname);
    sessionStorage.setItem("token", decodeURIComponent(token));
  }
  if (!sessionStorage.getItem("token")) signOut("");
}

$("#sign-out").onclick = () => signOut("");
$("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", $("#sign-in input").value.trim());
  $("#sign-in").reset();
  refresh();
};
window.onhashchange = signInFromLink;

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
}

signInFromLink();
poll();
