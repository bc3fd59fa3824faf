// The selected race: how it stands, and what can be done with it.

const BUDGETS = ["budget", "time_budget", "wall_time"];
const TASKS = { validate: "validation", ablate: "ablation" };

let selected = sessionStorage.getItem("race");
let shownRace = null; // as it was when the page last showed it
let loadedFor = null;

const isBusy = (race) => ["queued", "running"].includes(race.status);
const asText = (race) => Object.values(race ?? {}).join("\n");

function showProgress(within, race) {
  const survivors = `${figure(race.survivors)} of ${figure(race.candidates)}`;
  const identity = [race.problem, race.combo, `seed ${race.seed}`].filter(Boolean).join(" · ");
  const ending = race.stop_reason ? ` · stopped because ${race.stop_reason}` : "";
  const task = TASKS[race.task];
  within.dataset.status = race.status;
  $("progress", within).value = race.done;
  fill(within, {
    name: race.name,
    status: task && isBusy(race) ? `${task} ${race.status}` : race.status,
    identity,
    brief: `${survivors} survivors · ${figure(race.runs)} runs`,
    about: `${identity} · created ${new Date(race.created_at).toLocaleString()}${ending}`,
    survivors,
    blocks: figure(race.blocks),
    runs: figure(race.runs),
    left: figure(race.runs_left),
    fresh: figure(race.fresh_runs),
    message: race.message ? (task ? `The ${task} failed. ` : "") + withLabels(race.message) : "",
  });
}

// The buttons keep their places, so that a second click never meets the opposite one.
function showActions(race) {
  const told = race.target === "none", examinable = !told && race.stop_reason && race.runs;
  $("#stop").disabled = !isBusy(race);
  $("#resume").disabled = isBusy(race);
  $("#changes").hidden = isBusy(race);
  if (race.message && race.task === "race" && race.message !== shownRace?.message) $("#changes").open = true;
  $("#jobs").hidden = !told || race.status === "finished";
  $("#validation").hidden = $("#ablation").hidden = !examinable;
  $("#comparison").hidden = !race.runs;
  for (const button of $$("#validation button, #ablation button")) button.disabled = isBusy(race);
  for (const input of $$("#changes :is([name=jobs], [name=accept_changed_target])")) input.parentNode.hidden = told;
}

function showLimits(options) {
  const samples = BUDGETS.some((name) => options[name] !== null);
  for (const input of $$("#changes [data-kind]")) {
    if (BUDGETS.includes(input.name)) input.parentNode.hidden = !samples;
    if (input.name === "on_error") setText(input.options[0], `as it is: ${options.on_error}`);
    else if (input.name in options) input.placeholder = options[input.name] ?? "no limit";
  }
}

function forgetStatements() {
  for (const line of $$("#race [role=status]")) {
    if (!(line.id === "explanation" && explained)) line.textContent = "";
  }
  showComparison();
}

async function showRace(race, races) {
  $("#race").hidden = !race;
  if (!race) return;
  const goesOn = race.status === "running" && shownRace?.status === "running"; // or nothing could be read
  if (!goesOn && asText(race) !== asText(shownRace)) forgetStatements();
  showProgress($("#race .card"), race);
  showActions(race);
  showRivals(races, race);
  shownRace = race;
  const wanted = `${asText(race)} ${$("#top").value}`;
  if (wanted === loadedFor) return;
  const show = await loadFindings(race);
  if (asText(race) !== asText(shownRace)) return;
  loadedFor = wanted;
  show();
}

function select(name) {
  sessionStorage.setItem("race", (selected = name));
  shownRace = loadedFor = explained = null;
  for (const form of $$("#race form")) form.reset();
  for (const card of $$("#result, #standings, #why, #race table")) card.hidden = true;
  for (const lines of $$("#race .lines")) lines.replaceChildren();
  $("#changes").open = false;
  showJob(null);
  showCurve(null);
  forgetStatements();
}

const raceActions = {
  stop: async (race) => void (await ask(about(race, "stop"), {})),
  async resume(race) {
    const changes = valuesOf($("#changes"));
    const before = shownRace, after = await ask(about(race, "resume"), changes);
    $("#changes form").reset();
    loadedFor = null;
    $("#changes").open = after.status === "finished" && before.status === "finished";
    if (!$("#changes").open) return "";
    const limit = $("#Resume-budget").parentNode.hidden ? "“Max runs”" : "its budget";
    return `This race has finished. To go on, raise ${limit} above and press Resume.`;
  },
  async audit(race) {
    const { ok, explanation } = await ask(about(race, "audit"));
    if (!ok) throw new Error(explanation);
    return (isBusy(shownRace) ? `As of ${new Date().toLocaleTimeString()}: ` : "") + explanation;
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
$("#changes form").onsubmit = (event) => {
  event.preventDefault();
  $("#resume").click();
};

function showJob(job) {
  const { instance = null, cutoff = null } = job ?? {};
  const parts = job && [
    `Job ${job.job}: ${settings(job.params)}`,
    instance !== null && `instance ${instance}`,
    `seed ${job.seed}`,
    cutoff !== null && `give up at ${cutoff}`,
  ];
  setText($("#job"), parts?.filter(Boolean).join(" · ") ?? "");
  $("#jobs [name=job]").value = job?.job ?? "";
}

$("#ask").onclick = () => act($("#ask"), $("#jobs [role=status]"), async (race) => {
  const { jobs } = await ask(about(race, "ask"), {});
  if (!jobs.length) return "There is no job until more costs are told.";
  if (race === selected) showJob(jobs[0]);
});
onSubmit($("#jobs"), async (race) => {
  const { job, cost } = $("#jobs").elements, number = job.valueAsNumber;
  const { again } = await ask(about(race, "tell"), { job: number, cost: typed(cost.value.trim()) });
  $("#jobs").reset();
  showJob(null);
  return again ? withLabels(`Job ${number} will be handed out again, unless you resume with \`on_error\` worst.`) : `Job ${number} is stored.`;
});
