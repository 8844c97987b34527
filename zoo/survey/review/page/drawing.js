// Lines and labels with a dark edge, which show on sand and in shadow alike.

import { look } from "./viewer.js";

export const YELLOW = "#ffd633";

export function stroke(context, path, colour, width = 2, dashes = []) {
  context.lineJoin = "round";
  context.setLineDash(dashes);
  for (const [style, extra] of [["#000a", 2], [colour, 0]]) {
    Object.assign(context, { strokeStyle: style, lineWidth: width + extra });
    context.stroke(path);
  }
  context.setLineDash([]);
}

/** Each ring is x, y, x, y... in the photo's pixels. */
export function outline(context, viewer, rings, ...style) {
  const inPhoto = new Path2D(rings.map((ring) => `M${ring.join(" ")}Z`).join("")), path = new Path2D();
  path.addPath(inPhoto, viewer.matrix);
  stroke(context, path, ...style);
}

export function label(context, text, x, y, colour) {
  context.font = "600 13px system-ui, sans-serif";
  const width = context.measureText(text).width + 8, room = context.canvas.clientWidth - width;
  const left = Math.max(0, Math.min(room, x - width / 2));
  context.fillStyle = "#000b";
  context.fillRect(left, y, width, 18);
  context.fillStyle = colour;
  context.fillText(text, left + 4, y + 13.5);
}

/** Every detection of a scene under its name, in a colour for each taxon. */
export function namedOutlines(context, viewer, outlines) {
  if (!look.outline) return;
  const colour = (each) => `hsl(${50 + 137.5 * each.hue} 100% 68%)`;
  for (const each of outlines) outline(context, viewer, each.rings, colour(each), 1.5);
  for (const each of outlines) {
    const [x, y] = viewer.onCanvas(...each.top);
    if (x < 0 || y < -1 || x > viewer.width || y > viewer.height) continue;
    const text = [each.taxon, each.confidence?.toFixed(2)].filter(Boolean).join(" ");
    label(context, text, x, Math.max(0, y - 20), colour(each));
  }
}
