// What the selected race has found: its result, candidates, validation, ablation and comparisons.

const PARAMETERS = { title: "Parameters", text: (record) => settings(record.params), wide: true };
const verdictOf = (sentence) => ({ title: "Verdict", text: (record) => sentence(record) ?? "", wide: true });

function showResult({ wording, best, default: standing }) {
  setText($("#winner"), wording.winner);
  const own = standing?.median == null ? "" : `, with a median of ${figure(standing.median, 5)} on its own runs`;
  const leads = standing?.candidate === best?.candidate;
  setText($("#default"), standing && !leads ? `Default: candidate ${standing.candidate} (${settings(standing.params)})${own}` : "");
  fillLines($("#verdicts"), wording.verdicts);
  fillLines($("#details"), [...wording.details, wording.rivals, ...wording.notes.map(withLabels), ...wording.effort]);
}

function showBest(standings, defaultNumber) {
  const tried = standings.filter((standing) => standing.runs);
  const columns = [
    { title: "Place", key: "place" },
    { title: "Candidate", key: "candidate", text: (each) => each.candidate + (each.candidate === defaultNumber ? " (default)" : "") },
    PARAMETERS,
    { title: "Runs", key: "runs" },
    { title: "Mean rank", key: "mean_rank" },
    { title: "Median", key: "median" },
    { title: "Mean", key: "mean" },
    { title: "Survivor", text: (each) => (each.survivor ? "yes" : "no") },
    { title: "", text: () => "" },
  ];
  $("#standings").hidden = $("#why").hidden = !tried.length;
  fillTable($("#best"), columns, tried, (row, standing) => {
    const button = $("button", row) ?? row.lastChild.appendChild(make("button", { className: "link" }, "Why?"));
    row.classList.toggle("eliminated", !standing.survivor);
    button.onclick = () => {
      $("#why input").value = standing.candidate;
      $("#why").requestSubmit();
      $("#why").scrollIntoView({ block: "center" });
    };
  });
}

function showValidation(rows) {
  const columns = [
    { title: "Candidate", text: (row) => row.baseline ?? row.candidate },
    PARAMETERS,
    { title: "Fresh runs", key: "fresh_runs" },
    { title: "Median (95%)", key: "fresh_median", interval: "median" },
    { title: "Mean (95%)", key: "fresh_mean", interval: "mean" },
    { title: "Cut off", key: "capped" },
    { title: "Failed", key: "failed" },
  ];
  fillTable($("#validation tbody"), columns, rows);
  fillLines($("#validation .lines"), [...new Set(rows.map((row) => row.verdict))]);
}

function showAblation(ablation) {
  const start = ablation && { label: `From ${settings(ablation.start)}`, cost: ablation.start_cost };
  const steps = ablation?.steps.map((step, n) => ({ ...step, label: `${n + 1}. ${settings(step.changes)}` }));
  const columns = [
    { title: "Step", text: (step) => step.label, wide: true },
    { title: `Cost (${ablation?.average})`, key: "cost" },
    verdictOf((step) => step.verdict?.sentence),
  ];
  fillTable($("#ablation tbody"), columns, ablation ? [start, ...steps] : []);
  fillLines($("#ablation .lines"), ablation?.sentences.map(withLabels) ?? []);
}

function showComparison({ entrants = [], pairs = [], verdicts = [], notes = [] } = {}) {
  const figures = [
    { title: "Name", text: (entrant) => entrant.name },
    PARAMETERS,
    { title: "Runs", key: "runs" },
    { title: "Median (95%)", key: "median", interval: "median" },
    { title: "Mean", key: "mean" },
  ];
  const tests = [
    { title: "Pair", text: (pair) => `${pair.first} and ${pair.second}`, wide: true },
    { title: "Better", text: (pair) => pair.better ?? "not shown" },
    { title: "First less second", key: "shift", interval: "shift" },
    { title: "p, after Holm", text: (pair) => figure(pair.p_holm, 2) },
  ];
  fillTable($("#entrants"), figures, entrants);
  fillTable($("#pairs"), tests, pairs);
  fillLines($("#comparison .lines"), [...verdicts.map((verdict) => verdict.sentence), ...notes.map(withLabels)]);
}

function showRivals(races, race) {
  const rivals = races.filter((other) => other.name !== race.name && other.problem === race.problem && other.runs);
  const create = () => make("label", {}, make("input", { type: "checkbox" }), make("span"));
  fillChildren($("#rivals"), rivals, create, ({ children: [box, text] }, { name }) => {
    box.checked &&= box.value === name;
    box.value = name;
    setText(text, name);
  });
}

async function compare(race) {
  const query = new URLSearchParams([...new FormData($("#comparison form"))].filter(([, value]) => value));
  for (const name of [race, ...$$("#rivals :checked").map((box) => box.value)]) query.append("names", name);
  showComparison();
  const compared = await ask(`api/compare?${query}`);
  await refresh();
  if (race === selected) showComparison(compared);
}

const explain = async (race, number) => (await ask(about(race, `why/${number}`))).explanation;

let explained = null; // the candidate whose explanation is kept up to date

onSubmit($("#why"), async (race) => {
  const number = $("#why input").valueAsNumber;
  explained = null;
  const explanation = await explain(race, number);
  if (race === selected) explained = number;
  return explanation;
});
onSubmit($("#comparison form"), compare);
onSubmit($("#validation form"), async (race) => void (await ask(about(race, "validate"), valuesOf($("#validation")))));
onSubmit($("#ablation form"), async (race) => void (await ask(about(race, "ablate"), valuesOf($("#ablation")))));

// Returns a function that shows them all at once, so that the cards agree.
async function loadFindings(race) {
  const get = (action, query) => ask(about(race.name, action, query));
  const number = explained;
  const [result, best, validation, ablation, explanation] = await Promise.all([
    get("result"),
    get("best", { top: $("#top").value }),
    race.fresh_runs ? get("validation") : [],
    race.fresh_runs ? get("ablation") : null,
    number && explain(race.name, number),
  ]);
  return () => {
    showLimits(result.options);
    showResult(result);
    $("#result").hidden = !race.runs;
    showBest(best, result.default?.candidate);
    loadCurve(race.name);
    showValidation(validation);
    showAblation(ablation);
    if (number && number === explained) setText($("#explanation"), explanation);
  };
}
