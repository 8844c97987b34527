// What was fetched lately is kept, so that the next detection is ready before it is asked for.

import { json, request } from "./connection.js";

function remembered(limit, load) {
  const kept = new Map();
  const get = (address) => {
    const loading = kept.get(address) ?? load(address);
    kept.delete(address);
    kept.set(address, loading);
    loading.catch(() => kept.get(address) === loading && kept.delete(address));
    if (kept.size > limit) kept.delete(kept.keys().next().value);
    return loading;
  };
  return Object.assign(get, { forget: () => kept.clear() });
}

export const record = remembered(32, json);
const bitmap = remembered(20, async (address) => createImageBitmap(await (await request(address)).blob()));

export function forget() {
  record.forget();
  bitmap.forget();
}

/** Part of a scene's photo, or all of it: `{image, box}`, where `box` is in the photo's pixels. */
export async function layer(scene, enhanced, box) {
  const query = new URLSearchParams([["enhanced", enhanced], ...(box ?? []).map((edge) => ["box", edge])]);
  return { image: await bitmap(`api/pictures/${scene.id}?${query}`), box: box ?? scene.frame };
}

/** A box grown `times` about its middle, in whole pixels, and kept inside `frame`. */
export function grown([left, top, right, bottom], times, frame) {
  const across = ((right - left) * (times - 1)) / 2, down = ((bottom - top) * (times - 1)) / 2;
  return [
    Math.max(frame[0], Math.floor(left - across)),
    Math.max(frame[1], Math.floor(top - down)),
    Math.min(frame[2], Math.ceil(right + across)),
    Math.min(frame[3], Math.ceil(bottom + down)),
  ];
}
