
// Keeps a live page current. While nothing changes, a poll is a tag one way and a 304 the other.

const POLL_MS = 500;
const MISSING_MS = 50;
const TYPING_MS = 150;
const notice = document.querySelector("#status");
let timer;
let request;
let lastText;

const isWhole = () => !main.querySelector("[aria-busy]");

function say(text, isFault) {
  if (notice.textContent !== text) notice.textContent = text;
  notice.classList.toggle("fault", isFault);
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  request?.abort();
  if (!document.hidden) timer = setTimeout(refresh, milliseconds);
}

async function refresh() {
  const [began, { signal }] = [performance.now(), (request = new AbortController())];
  try {
    const headers = main.dataset.tag ? { "If-None-Match": main.dataset.tag } : {};
    const response = await fetch(location.href, { headers, signal, cache: "no-store" });
    const text = await response.text();
    if (response.status !== 304 && !response.headers.get("Content-Type").startsWith("text/html")) {
      say(text, true);
      if (response.status === 403) return;
    } else {
      if (response.status !== 304 && text !== lastText) {
        const view = new DOMParser().parseFromString(text, "text/html").querySelector("main");
        redraw(view, new URLSearchParams(location.search));
        lastText = text;
      }
      say("live", false);
    }
  } catch {
    if (signal.aborted) return;
    say("The daemon does not answer. If it has restarted, `dacd dashboard` prints a new link.", true);
    return refreshIn(10 * POLL_MS);
  }
  // A heavy view is asked for less often, unless a part of it is still missing.
  refreshIn(isWhole() ? Math.min(Math.max(POLL_MS, 2 * (performance.now() - began)), 2 * POLL_MS) : MISSING_MS);
}

function moved(milliseconds = 0) {
  delete main.dataset.tag;
  lastText = undefined;
  refreshIn(milliseconds);
}

onForms((query, isTyped) => {
  history[isTyped ? "replaceState" : "pushState"](null, "", `?${query}`);
  moved(isTyped ? TYPING_MS : 0);
});
// Sorting and paging stay on the page, and so does the focus.
main.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (link?.pathname !== location.pathname || !isPlain) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  moved();
});
addEventListener("popstate", () => moved());
document.addEventListener("visibilitychange", () => refreshIn(0));
showLevel();
refreshIn(isWhole() ? POLL_MS : MISSING_MS);
