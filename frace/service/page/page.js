// The list of races, and the polling that keeps the page current.

const POLL_MILLISECONDS = 1000;

let latestRefresh = 0;
let missed = 0; // polls in a row that lacked the selected race
let prepared = null;

async function prepare() {
  readSchemas(await ask("openapi.json"));
  addControls($("#options"), "Launch", ["Budgets", "Racing"]);
  addControls($("#aos"), "Aos", []);
  addControls($("#cmaes"), "Cmaes");
  addControls($("#changes .controls"), "Resume");
  addControls($("#validation .controls"), "Validate", []);
  addControls($("#ablation .controls"), "Ablate", []);
  addControls($("#comparison .controls"), "compare");
}

function showRaces(races) {
  const filter = $("#filter").value.toLowerCase();
  const matching = races.filter((race) => `${race.name} ${race.status}`.toLowerCase().includes(filter));
  const create = () => $("#race-item").content.firstElementChild.cloneNode(true);
  $("#no-races").hidden = races.length > 0;
  fillChildren($("#races"), matching.reverse(), create, (item, race) => {
    showProgress(item, race);
    $("button", item).ariaCurrent = String(race.name === selected);
    $("button", item).onclick = () => {
      if (race.name !== selected) select(race.name);
      refresh();
    };
  });
}

async function refresh() {
  if (!token()) return;
  const ticket = ++latestRefresh;
  try {
    await (prepared ??= prepare());
    const races = await ask("api/races");
    if (ticket !== latestRefresh) return;
    $("main").hidden = $("#new").hidden = false;
    if ($("#connection").textContent) {
      for (const error of $$("p.error:not(#connection)")) error.textContent = ""; // they date from the outage
    }
    missed = races.some((race) => race.name === selected) ? 0 : missed + 1;
    if (missed === 1 && shownRace) return; // a race that starts anew is gone for a moment
    if (missed && races.length) select(races.at(-1).name);
    showRaces(races);
    await showRace(races.find((race) => race.name === selected), races);
    setText($("#connection"), "");
  } catch (error) {
    if (!schemas.Launch) prepared = null;
    if (token()) setText($("#connection"), `${error.message} Trying again.`);
  }
}

async function poll() {
  const began = performance.now();
  if (!document.hidden) await refresh();
  // A large race is asked about less often, so that watching it takes little from its workers.
  setTimeout(poll, Math.min(Math.max(POLL_MILLISECONDS, 3 * (performance.now() - began)), 5 * POLL_MILLISECONDS));
}

$("#filter").oninput = $("#top").onchange = refresh;
for (const button of $$("[data-close]")) button.onclick = () => button.closest("dialog").close();
$("#sign-out").onclick = () => signOut("");
$("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  signIn($("#sign-in input").value.trim());
  $("#sign-in").reset();
  refresh();
};
window.onhashchange = signInFromLink;

signInFromLink();
poll();
