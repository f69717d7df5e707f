// Every page works without this script. It fetches the slow panels, and follows a growing run.
"use strict";

const POLL_MS = 2000;
const PICKS = ["show", "baseline", "candidate"];

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const all = (root, selector) => [...root.querySelectorAll(selector)];

async function fetchPage(address) {
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, status: response.status };
}

async function loadPanel(panel) {
  const link = panel.querySelector(".pending");
  const words = link.textContent;
  panel.setAttribute("aria-busy", "true");
  link.textContent = "Loading…";
  try {
    let answer;
    while ((answer = await fetchPage(panel.dataset.from)).status === 503) {
      link.textContent = "Waiting for the warehouse…";
      await pause(POLL_MS);
    }
    const loaded = answer.page.querySelector(".panel");
    if (!loaded) throw new Error("no panel in the answer");
    panel.replaceWith(loaded);
    centre(loaded);
  } catch {
    panel.removeAttribute("aria-busy");
    link.textContent = words;
  }
}

const loadPanels = (root) => Promise.all(all(root, "[data-from]").map(loadPanel));

// Scrolls each frame, and not the page, to what was asked for.
function centre(root) {
  for (const element of all(root, "[data-centre]")) {
    const frame = element.closest(".scroll");
    const [inner, outer] = [element, frame].map((each) => each.getBoundingClientRect());
    frame.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
    frame.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

// Puts a fresh page in place of the old one, and keeps what was typed, opened and scrolled.
function replace(main, fresh) {
  const fields = "input:is([type=search], [type=number]), select";
  const key = (field) => `${field.form?.className} ${field.name}`;
  const focused = document.activeElement;
  const typed = new Map(all(main, fields).filter(isEdited).map((field) => [key(field), field]));
  const ticked = new Map(all(main, "[type=checkbox]").map((box) => [box.name + box.value, box.checked]));
  const within = (element) => element.closest("[id]")?.id + element.className;
  const kept = Map.groupBy(all(main, "details, .scroll"), within);
  const states = new Map([...kept].map(([at, list]) => [at, list.map((old) => [old.open, old.scrollLeft, old.scrollTop])]));
  main.replaceWith(fresh);
  for (const field of all(fresh, fields)) if (typed.has(key(field))) field.replaceWith(typed.get(key(field)));
  for (const box of all(fresh, "[type=checkbox]")) box.checked = ticked.get(box.name + box.value) ?? box.checked;
  centre(fresh);
  for (const element of all(fresh, "details, .scroll")) {
    const state = states.get(within(element))?.shift();
    if (state) [element.open, element.scrollLeft, element.scrollTop] = state;
  }
  focused.focus({ preventScroll: true });
}

function isEdited(field) {
  const isChanged = field.options ? !field.selectedOptions[0]?.defaultSelected : field.value !== field.defaultValue;
  return isChanged || field === document.activeElement;
}

function tell(state, words) {
  const status = document.querySelector("#connection");
  status.className = `liveness ${state}`;
  status.textContent = state && `${state}: ${words}`;
}

async function catchUp(main) {
  const response = await fetch(main.dataset.watch);
  if (response.status === 503) return tell("paused", "a writer holds the warehouse");
  if (!response.ok) return tell("cut off", "the warehouse cannot be read");
  const { version, run } = await response.json();
  if (main.dataset.run && !run) return tell("cut off", "this run was removed");
  if (main.dataset.run && run !== main.dataset.run) {
    history.replaceState(null, "", withParams(location.href, { run: [run] }));
  }
  if (version === main.dataset.version) return tell("");
  if (!getSelection().isCollapsed) return tell("paused", "text is selected");
  const { page, status } = await fetchPage(location.href);
  if (status === 503) return tell("paused", "a writer holds the warehouse");
  if (status !== 200) return tell("cut off", "what this page shows is gone");
  const fresh = page.querySelector("main");
  await loadPanels(fresh);
  document.title = page.title;
  replace(main, fresh);
  tell("");
}

async function follow() {
  // Resting longer than we worked leaves the warehouse to its writer most of the time.
  for (let worked = 0; document.querySelector("main[data-watch]"); ) {
    await pause(Math.max(POLL_MS, 2 * worked));
    const began = performance.now();
    if (!document.hidden) {
      await catchUp(document.querySelector("main")).catch(() => tell("cut off", "the server does not answer"));
    }
    worked = Math.min(performance.now() - began, 5000);
  }
}

function withParams(address, lists) {
  const changed = new URL(address);
  for (const [name, values] of Object.entries(lists)) {
    changed.searchParams.delete(name);
    for (const value of values) changed.searchParams.append(name, value);
  }
  return changed;
}

// The picks of the run list go into the address at once, so that sorting and paging keep them.
document.addEventListener("change", ({ target }) => {
  if (target.form?.id !== "picks" || !PICKS.includes(target.name)) return;
  const given = new FormData(target.form);
  const picks = Object.fromEntries(PICKS.map((name) => [name, given.getAll(name)]));
  for (const field of target.form.elements) if (PICKS.includes(field.name)) field.defaultChecked = field.checked;
  history.replaceState(null, "", withParams(location.href, picks));
  for (const link of all(document, "thead a, .pager a[href]")) link.href = withParams(link.href, picks);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
// After Back, a form must show what the answer below it was given.
addEventListener("pageshow", (event) => event.persisted && all(document, "form").forEach((form) => form.reset()));
document.querySelector(".listing .chosen")?.scrollIntoView({ block: "center", inline: "start" });
centre(document);
loadPanels(document).then(follow);
