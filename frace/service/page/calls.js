// Calling the service, and signing in.
// The token lives in this tab's sessionStorage. With no cookie, other sites have nothing to ride on.

const UNKNOWN_TOKEN = "The service does not know this token.";

const token = () => sessionStorage.getItem("token");

async function call(path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The service does not answer.");
  });
  if (response.status === 401) signOut(UNKNOWN_TOKEN);
  if (!response.ok) {
    const refusal = await response.json().catch(() => ({}));
    throw new Error(withLabels(refusal.detail ?? `The service answered with status ${response.status}.`));
  }
  return response;
}

// A double would round 9007199254740993, in either direction.
const exactly = (_, value, context) =>
  Math.abs(value) > Number.MAX_SAFE_INTEGER && /^-?\d+$/.test(context?.source) ? BigInt(context.source) : value;

function typed(text) {
  if (text === "true" || text === "false") return text === "true";
  const spelt = text.replace(/^(-?)\./, "$10.");
  if (!/^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(spelt)) return text;
  return JSON.rawJSON?.(spelt) ?? Number(spelt);
}

const ask = async (path, body) => JSON.parse(await (await call(path, body)).text(), exactly);

// The name goes in the query, because a browser would drop a name such as ".." from the path.
const about = (race, action, query = {}) => `api/races/-/${action}?${new URLSearchParams({ race, ...query })}`;

// Loading the page anew is the sure way to forget all that it has shown.
function signOut(reason) {
  sessionStorage.clear();
  sessionStorage.setItem("reason", reason);
  document.body.replaceChildren();
  location.replace(location.pathname);
}

function signIn(given) {
  const possible = /^[!-~]+$/.test(given); // a header can carry nothing else
  if (possible) sessionStorage.setItem("token", given);
  else sessionStorage.setItem("reason", "This token is cut off or garbled. Copy the whole of it.");
  showSignIn();
}

function showSignIn() {
  $("#sign-in").hidden = Boolean(token());
  $("#sign-out").hidden = !token();
  $("#sign-in-error").textContent = sessionStorage.getItem("reason");
  sessionStorage.removeItem("reason");
}

function signInFromLink() {
  const [, given] = location.hash.split("#token=");
  if (given === undefined) return showSignIn();
  history.replaceState(null, "", location.pathname);
  try {
    signIn(decodeURIComponent(given));
  } catch {
    signIn("");
  }
}
