// It copies what the server sends, since selecting text on a page changes no-break spaces.
const copy = document.getElementById("copy");
copy.hidden = !navigator.clipboard;
copy.addEventListener("click", async () => {
  try {
    const response = await fetch(new URL(copy.dataset.from, location.origin + location.pathname));
    if (!response.ok) throw new Error(response.statusText);
    await navigator.clipboard.writeText(await response.text());
    copy.textContent = "Copied";
  } catch {
    copy.textContent = "Not copied: use Download";
  }
});
