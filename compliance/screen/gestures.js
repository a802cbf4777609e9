// Turning, moving and zooming the building by mouse, touch and keyboard.

const TAP_PIXELS = 8;

function zoom(factor, [x, y] = [0, 0]) {
  const by = Math.min(Math.max(camera.zoom * factor, 0.5), 200) / camera.zoom;
  Object.assign(camera, {
    zoom: camera.zoom * by,
    panX: x + (camera.panX - x) * by,
    panY: y + (camera.panY - y) * by,
  });
}

function drag(dx, dy, pans) {
  if (pans || camera.plan) Object.assign(camera, { panX: camera.panX + dx, panY: camera.panY + dy });
  else
    Object.assign(camera, {
      yaw: camera.yaw + dx / 160,
      pitch: Math.min(Math.max(camera.pitch + dy / 260, 0.12), 1.5),
    });
}

/** `redraw` is called after each move, and `pick` with the pixel of a click. `keys` are the page's own. */
function wireCanvas(redraw, pick = () => {}, keys = {}) {
  const pointers = new Map();
  const fromMiddle = ({ offsetX, offsetY }) => [
    offsetX - canvas.clientWidth / 2,
    offsetY - canvas.clientHeight / 2,
  ];
  const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
  let travelled = 0;
  canvas.onpointerdown = (event) => {
    pointers.set(event.pointerId, fromMiddle(event));
    travelled = pointers.size > 1 ? Infinity : 0;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), fromMiddle(event)];
    if (!before) return;
    pointers.set(event.pointerId, now);
    travelled += apart(before, now);
    const [dx, dy] = [now[0] - before[0], now[1] - before[1]];
    const other = [...pointers.values()].find((point) => point !== now);
    if (other) {
      drag(dx / 2, dy / 2, true);
      zoom(apart(now, other) / (apart(before, other) || 1), [
        (now[0] + other[0]) / 2,
        (now[1] + other[1]) / 2,
      ]);
    } else drag(dx, dy, event.shiftKey);
    redraw();
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onclick = (event) => travelled < TAP_PIXELS && pick(event.offsetX, event.offsetY);
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 600), fromMiddle(event));
    redraw();
  };
  canvas.onkeydown = (event) => {
    const turn = (dx, dy) => () => drag(dx, dy, event.shiftKey);
    const arrows = {
      ArrowLeft: turn(-16, 0),
      ArrowRight: turn(16, 0),
      ArrowUp: turn(0, -16),
      ArrowDown: turn(0, 16),
    };
    const act = { ...arrows, "+": () => zoom(1.25), "=": () => zoom(1.25), "-": () => zoom(0.8), ...keys }[
      event.key
    ];
    if (event.ctrlKey || event.metaKey || event.altKey || !act) return;
    event.preventDefault();
    act();
    redraw();
  };
  new ResizeObserver(redraw).observe(canvas);
}
