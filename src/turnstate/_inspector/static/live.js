// Clears a page whose content has been erased, and makes the latest page of a timeline follow its
// session. A mark has two parts: what changes when content is removed, and what changes as it grows.
const { dataset } = document.body;
const status = document.getElementById("live");
const list = status && document.getElementById("events");
const removals = (mark) => mark.split("/")[0];
const toEnd = () => scrollTo(0, document.documentElement.scrollHeight);
let mark = dataset.mark;
let heard = new Date();

async function get(path) {
  // fetch refuses an address with a password in it, which a relative one would inherit.
  const url = new URL(path, location.origin + location.pathname);
  const answer = await fetch(url, { signal: AbortSignal.timeout(8000) });
  if (answer.status === 404 || answer.status === 410) return null;
  if (!answer.ok) throw new Error("the store cannot be read just now");
  return answer.text();
}

function clear() {
  // The content goes at once, since loading the page again may be slow or may fail.
  document.querySelector("main").textContent = "Something on this page was erased or has expired.";
  location.reload();
}

// Rows that have not changed stay, and so do their focus and open state.
function show(page) {
  const atEnd = innerHeight + scrollY >= document.documentElement.scrollHeight - 80;
  const rows = [...page.getElementById("events").children].map((row) => {
    const old = document.getElementById(row.id);
    return old?.textContent === row.textContent ? old : row;
  });
  for (const old of [...list.children]) if (!rows.includes(old)) old.remove();
  rows.forEach((row, n) => list.children[n] === row || list.insertBefore(row, list.children[n] ?? null));
  document.getElementById("paging").replaceWith(page.getElementById("paging"));
  if (atEnd) toEnd();
}

// Returns whether the page is still there.
async function follow() {
  const now = await get(dataset.head);
  if (now === null || (!list && removals(now) !== removals(mark))) return false;
  if (list && now !== mark) {
    const text = await get(location.search);
    if (text === null) return false;
    show(new DOMParser().parseFromString(text, "text/html"));
  }
  mark = now;
  return true;
}

function report(connected) {
  if (connected) heard = new Date();
  const words = connected ? "Live" : `Not connected since ${heard.toISOString().slice(11, 19)} UTC`;
  if (status.textContent !== words) status.textContent = words;
  status.className = `tag ${connected ? "good" : "warn"}`;
}

async function tick() {
  let connected = true;
  try {
    if (!(await follow())) return clear();
  } catch {
    connected = false;
  }
  if (status) report(connected);
  setTimeout(tick, list && !document.hidden ? 1000 : 2000);
}

if (list && !location.hash) toEnd();
tick();
