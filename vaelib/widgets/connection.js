// A kernel that has gone cannot say so, and its last words may have been "Training".

function render({ model, el }) {
  const kernel = model.widget_manager?.kernel; // Only Jupyter's own front ends and Voilà have it.
  if (!kernel) return;
  let restarted = false;

  function look() {
    restarted ||= /restarting|dead/.test(kernel.status);
    const lost = restarted || kernel.isDisposed || kernel.connectionStatus !== "connected";
    el.classList.toggle("vae-lost", lost);
    el.role = lost ? "alert" : null;
    el.textContent = lost
      ? "Python is not connected, so these controls do nothing. If the server has stopped, " +
        "start it again. Then run the cell again, or reload the app."
      : "";
  }

  const signals = [kernel.statusChanged, kernel.connectionStatusChanged, kernel.disposed];
  for (const signal of signals) signal.connect(look);
  return () => signals.forEach((signal) => signal.disconnect(look));
}

export default { render };
