// Turning the mouse, fingers and keys into moves of the view.

const LONGEST_CLICK = {mouse: 4, touch: 10}; // a pointer that has moved farther, in pixels, is dragging
const REACH = {mouse: 10, touch: 22};
const ZOOM_PER_WHEEL_PIXEL = 1.002;
const ZOOM_PER_TOUCHPAD_PIXEL = 1.01;
const MOST_WHEEL_ZOOM = 1.5;
const PIXELS_PER_WHEEL_LINE = 30;
const ZOOM_STEP = 1.6;
const PAN_STEP = 60;
const PAN_KEYS = {ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1]};

/** The middle of some pointers, and their mean distance from it. */
function gripOf(pointers) {
  const places = [...pointers.values()];
  const mean = valueOf => places.reduce((sum, place) => sum + valueOf(place), 0) / places.length;
  const x = mean(place => place.x);
  const y = mean(place => place.y);
  return {x, y, spread: mean(place => distance(place, {x, y}))};
}

/** Let pointers drag, pinch and scroll the view. The listener has `moved()`, `clicked(place, reach)` and `hovered`. */
function watchPointers(canvas, view, listener) {
  const pointers = new Map();
  let clickStart = null;
  const placeOf = event => {
    const frame = canvas.getBoundingClientRect();
    return {x: event.clientX - frame.left, y: event.clientY - frame.top};
  };
  const kindOf = event => (event.pointerType === "mouse" ? "mouse" : "touch");

  canvas.addEventListener("pointerdown", event => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
    clickStart = pointers.size === 1 ? placeOf(event) : null;
  });

  canvas.addEventListener("pointermove", event => {
    const place = placeOf(event);
    if (!pointers.has(event.pointerId)) {
      listener.hovered(place, REACH[kindOf(event)]);
      return;
    }
    if (clickStart && distance(place, clickStart) <= LONGEST_CLICK[kindOf(event)]) return;
    clickStart = null;
    // What was between the fingers stays between them.
    const before = gripOf(pointers);
    pointers.set(event.pointerId, place);
    const after = gripOf(pointers);
    view.pan(after.x - before.x, after.y - before.y);
    if (before.spread > 0 && after.spread > 0) view.zoomBy(after.spread / before.spread, after);
    listener.moved();
  });

  const release = event => {
    pointers.delete(event.pointerId);
    clickStart = null;
  };
  canvas.addEventListener("pointercancel", release);
  canvas.addEventListener("pointerup", event => {
    if (clickStart) listener.clicked(clickStart, REACH[kindOf(event)]);
    release(event);
  });

  canvas.addEventListener("wheel", event => {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * PIXELS_PER_WHEEL_LINE;
    const zoomPerPixel = event.ctrlKey ? ZOOM_PER_TOUCHPAD_PIXEL : ZOOM_PER_WHEEL_PIXEL; // how a pinch on it arrives
    view.zoomBy(clamp(zoomPerPixel ** -pixels, 1 / MOST_WHEEL_ZOOM, MOST_WHEEL_ZOOM), placeOf(event));
    listener.moved();
  }, {passive: false});
}

/** Move the view as a key says. Return whether it was a key for that. */
function moveByKey(view, key) {
  if (key in PAN_KEYS) {
    const [right, down] = PAN_KEYS[key];
    view.pan(right * PAN_STEP, down * PAN_STEP);
  } else if (key === "+" || key === "=") {
    view.zoomBy(ZOOM_STEP);
  } else if (key === "-") {
    view.zoomBy(1 / ZOOM_STEP);
  } else {
    return false;
  }
  return true;
}
