const REFRESH_MS = 400;
const SAID_MS = 8000;

const main = document.querySelector("main");
const said = document.querySelector("#said");
let shown;
let fading;

// What the user has typed, unfolded or loaded is theirs, and no update touches it.
const callbacks = {
  beforeNodeMorphed: (node) => !node.matches?.("textarea, [data-source]"),
  beforeAttributeUpdated: (name) => !["open", "aria-busy"].includes(name),
};

async function load(element) {
  element.dataset.isLoaded = "true";
  const response = await fetch(element.dataset.source);
  element[response.ok ? "innerHTML" : "textContent"] = await response.text();
}

async function refresh() {
  const response = await fetch(`loops${location.search}`);
  if (!response.ok) throw new Error(await response.text());
  const html = await response.text();
  if (html !== shown) Idiomorph.morph(main, html, { morphStyle: "innerHTML", callbacks });
  shown = html;
  const needs = main.querySelectorAll("#needs article").length;
  document.title = needs > 0 ? `(${needs}) Auto Loop` : "Auto Loop";
  for (const element of main.querySelectorAll("[data-source]:not([data-is-loaded])")) void load(element);
}

async function keepLive() {
  document.querySelector("#lost").hidden = await refresh().then(
    () => true,
    () => false,
  );
  setTimeout(keepLive, REFRESH_MS);
}

function close() {
  said.hidden = true;
}

function say(text, tone) {
  said.hidden = false;
  said.className = `banner ${tone}`;
  said.firstElementChild.textContent = text;
  clearTimeout(fading);
  // Good news is soon out of date. A failure stays until it has been read.
  if (tone === "good") fading = setTimeout(close, SAID_MS);
}

/** Tells whether it was done. */
async function act(element, body = "") {
  if (element.ariaBusy) return false;
  element.ariaBusy = "true";
  say("One moment…", "plain");
  const response = await fetch(element.dataset.action, { method: "POST", body }).catch(() => undefined);
  say((await response?.text()) ?? "That did not reach auto-loop web.", response?.ok ? "good" : "bad");
  element.ariaBusy = null;
  return response?.ok === true;
}

main.addEventListener("click", ({ target }) => target.matches("button[data-action]") && act(target));

main.addEventListener("submit", async (event) => {
  event.preventDefault();
  const box = event.target.querySelector("textarea");
  const sent = box.value;
  if (await act(event.target, sent)) box.value = box.value.replace(sent, "");
});

main.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
});

said.lastElementChild.addEventListener("click", close);

void keepLive();
