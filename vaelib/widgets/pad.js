// The drawing pad. It inks a stroke while it is being made, and sends it whole when it ends.

const SIDE = 432; // The canvas's own pixels, which are stretched over the picture.
const SPACING = 0.005; // Between a stroke's points, so that the hand's speed does not matter.
const KEY_STEP = 0.04;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const clip = (value) => Math.min(1, Math.max(0, value));

function render({ model, el }) {
  const canvas = document.createElement("canvas");
  const [left, top, width, height] = model.get("area").map((part) => `${100 * part}%`);
  Object.assign(canvas, { width: SIDE, height: SIDE, tabIndex: 0, className: "vae-pad" });
  Object.assign(canvas.style, { left, top, width, height });
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-label", "Drawing pad. Arrows move the pen. Space lowers and lifts it.");
  el.append(canvas);

  const ink = canvas.getContext("2d");
  let pen = [0.5, 0.5];
  let stroke = null;

  function paint() {
    ink.clearRect(0, 0, SIDE, SIDE);
    ink.fillStyle = ink.strokeStyle = "#0072B2";
    ink.lineWidth = 2;
    const circle = ([x, y], radius) => {
      ink.beginPath();
      ink.arc(x * SIDE, (1 - y) * SIDE, radius, 0, 2 * Math.PI);
    };
    for (const point of stroke ?? []) {
      circle(point, 4);
      ink.fill();
    }
    if (canvas.matches(":focus-visible")) {
      circle(pen, 10);
      ink.stroke();
    }
  }

  function moveTo(place) {
    pen = place.map(clip);
    while (stroke) {
      const [x, y] = stroke.at(-1);
      const share = SPACING / Math.hypot(pen[0] - x, pen[1] - y);
      if (share > 1) break;
      stroke.push([x + share * (pen[0] - x), y + share * (pen[1] - y)]);
    }
    paint();
  }

  function lower() {
    stroke = [pen];
    paint();
  }

  function lift() {
    if (stroke) model.send({ points: stroke });
    stroke = null;
    paint();
  }

  function follow(event) {
    const box = canvas.getBoundingClientRect();
    moveTo([(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height]);
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    follow(event);
    lower();
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && follow(event);
  canvas.onpointerup = canvas.onpointercancel = canvas.onblur = lift;
  canvas.onfocus = paint;
  canvas.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) moveTo(pen.map((value, i) => value + KEY_STEP * arrow[i]));
    else if (event.key === " ") (stroke ? lift : lower)();
    else return;
    event.preventDefault();
  };

  const show = () => (canvas.hidden = !model.get("active"));
  model.on("change:active", show);
  show();
}

export default { render };
