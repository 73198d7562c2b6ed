// Follows a live session. Rows that have not changed stay, and so do their focus and open state.
const list = document.getElementById("events");
const status = document.getElementById("live");
let mark = list.dataset.mark;

async function get(url) {
  const answer = await fetch(url);
  if (answer.status >= 500) throw new Error("the store cannot be read just now");
  return answer;
}

async function follow() {
  const head = await get(list.dataset.head);
  const now = head.ok ? await head.text() : "gone";
  if (now === mark) return;
  const answer = await get(location.href);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!page.getElementById("events")) return location.reload();
  const atEnd = scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 40;
  const rows = [...page.getElementById("events").children].map((row) => {
    const old = document.getElementById(row.id);
    return old?.textContent === row.textContent ? old : row;
  });
  for (const old of [...list.children]) if (!rows.includes(old)) old.remove();
  rows.forEach((row, n) => list.children[n] === row || list.insertBefore(row, list.children[n] ?? null));
  document.getElementById("paging").replaceWith(page.getElementById("paging"));
  if (atEnd) scrollTo(0, document.body.scrollHeight);
  mark = now;
}

async function tick() {
  if (!document.hidden) {
    const state = await follow().then(() => "Live", () => "Not connected");
    if (status.textContent !== state) status.textContent = state;
    status.classList.toggle("on", state === "Live");
  }
  setTimeout(tick, 1000);
}
tick();
