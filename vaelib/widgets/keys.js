// Jupyter takes plain keys as commands even when a menu has the focus: Down leaves for the next
// cell, and M, typed to reach "Moons", turns the cell into Markdown. Keep such keys in the panel.
function keepKeys(event) {
  const command = event.key === "Escape" || event.shiftKey || event.ctrlKey || event.metaKey;
  if (!command && event.target.closest(".vae-widget")) event.stopPropagation();
}

// ipywidgets gives a slider's handle no name for a screen reader to say.
function nameSlider({ target }) {
  const label = target.closest(".vae-widget .widget-slider")?.querySelector("label");
  if (label) target.setAttribute("aria-label", label.textContent);
}

function render() {
  const listening = new AbortController();
  document.body.addEventListener("keydown", keepKeys, { signal: listening.signal });
  document.body.addEventListener("focusin", nameSlider, { signal: listening.signal });
  return () => listening.abort();
}

export default { render };
