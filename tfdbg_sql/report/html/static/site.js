// Every page works without this script. It fetches the slow panels, and follows a growing run.
"use strict";

const POLL_MS = 2000;

async function fetchPage(address) {
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, status: response.status };
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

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
    centreLineage(loaded);
  } catch {
    panel.removeAttribute("aria-busy");
    link.textContent = words;
  }
}

const loadPanels = (root) => Promise.all([...root.querySelectorAll("[data-from]")].map(loadPanel));

function centreLineage(root) {
  const node = root.querySelector(".node.chosen");
  if (!node) return;
  const frame = node.closest(".scroll");
  const [inner, outer] = [node, frame].map((element) => element.getBoundingClientRect());
  frame.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
}

// An update must not take away what is being typed or selected.
function isInUse(main) {
  const typing = main.contains(document.activeElement) && document.activeElement.matches("input:not([type=radio]), select");
  return typing || !getSelection().isCollapsed;
}

async function refresh(main) {
  const { page, status } = await fetchPage(location.href);
  if (status !== 200) return;
  const fresh = page.querySelector("main");
  await loadPanels(fresh);
  if (isInUse(main)) return;
  const opened = [...main.querySelectorAll("details")].map((details) => details.open);
  fresh.querySelectorAll("details").forEach((details, at) => (details.open = opened[at]));
  const picked = new Set([...main.querySelectorAll(":checked[type=radio]")].map((input) => input.ariaLabel));
  main.replaceWith(fresh);
  fresh.querySelectorAll("[type=radio]").forEach((input) => (input.checked = picked.has(input.ariaLabel)));
  centreLineage(fresh);
}

async function follow() {
  // Resting longer than we worked leaves the warehouse to its writer most of the time.
  for (let worked = 0; ; ) {
    await pause(Math.max(POLL_MS, 3 * worked));
    const main = document.querySelector("main[data-watch]");
    if (!main) return;
    const began = performance.now();
    if (!document.hidden && !isInUse(main)) {
      try {
        const response = await fetch(main.dataset.watch);
        if (response.status === 200 && (await response.text()) !== main.dataset.version) await refresh(main);
      } catch {
        // The server is gone, perhaps only for now.
      }
    }
    worked = performance.now() - began;
  }
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
document.querySelector(".listing .chosen")?.scrollIntoView({ block: "center", inline: "start" });
centreLineage(document);
loadPanels(document).then(follow);
