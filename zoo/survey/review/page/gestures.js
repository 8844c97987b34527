// Drag, pinch, wheel and tap, with a mouse or with fingers.

const TAP_PX = 6;

export function followGestures(canvas, viewer) {
  const down = new Map();
  let travelled = 0;
  const place = (event) => [event.offsetX, event.offsetY];
  const grip = () => {
    const [a, b = a] = [...down.values()];
    return { at: [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], span: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 };
  };
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, place(event));
    travelled = down.size > 1 ? Infinity : 0;
  };
  canvas.onpointermove = (event) => {
    if (!down.has(event.pointerId)) return;
    const before = grip();
    down.set(event.pointerId, place(event));
    const { at, span } = grip(), across = at[0] - before.at[0], along = at[1] - before.at[1];
    travelled += Math.hypot(across, along);
    viewer.nudge(across, along, span / before.span, at);
  };
  canvas.onpointerup = (event) => {
    if (down.delete(event.pointerId) && travelled < TAP_PX && viewer.scene) {
      viewer.onTap?.(...viewer.inPhoto(...place(event)));
    }
  };
  canvas.onpointercancel = (event) => down.delete(event.pointerId);
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A trackpad's pinch arrives as a slow wheel with Ctrl held.
      viewer.nudge(0, 0, Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), place(event));
    },
    { passive: false },
  );
}
