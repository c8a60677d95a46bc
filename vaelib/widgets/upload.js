// A file is sent in pieces, each when Python asks for it. Servers drop a message over 10 MiB.

const PIECE = 2 ** 20;

export default () => {
  // A file goes on arriving after its view has gone, as it does when the cell is run again.
  let chosen = {};

  async function send(model, offset) {
    const { file, id } = chosen;
    const about = { id, name: file.name, size: file.size, offset };
    try {
      const piece = await file.slice(offset, offset + PIECE).arrayBuffer();
      if (id === chosen.id) model.send(about, undefined, [piece]);
    } catch {
      if (id === chosen.id) model.send({ ...about, unreadable: true });
    }
  }

  function initialize({ model }) {
    model.on("msg:custom", ({ id, offset }) => id === chosen.id && send(model, offset));
  }

  function render({ model, el }) {
    const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
    const button = document.createElement("button");
    button.className = "jupyter-widgets jupyter-button widget-button";
    button.textContent = "Choose a table";
    button.onclick = () => input.click();
    input.onchange = () => {
      if (!input.files.length) return;
      chosen = { file: input.files[0], id: Math.random() };
      input.value = ""; // The same file may be chosen again once it has been mended.
      send(model, 0);
    };
    el.append(button, input);
  }

  return { initialize, render };
};
