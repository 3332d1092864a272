// Each kind of source, made from RGBA bytes.

export function canvas(width, height, bytes) {
  const made = Object.assign(document.createElement("canvas"), { width, height });
  if (bytes.length) made.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(bytes), width), 0, 0);
  return made;
}

export const bitmap = (from) => createImageBitmap(from);
export const prefers_rgba = () => navigator.gpu.getPreferredCanvasFormat() === "rgba8unorm";
export const unloaded_image = () => new Image();

export function offscreen(from) {
  const made = new OffscreenCanvas(from.width, from.height);
  made.getContext("2d").drawImage(from, 0, 0);
  return made;
}

export async function image(from) {
  // The size that it is shown at is not its own.
  const made = Object.assign(new Image(1, 1), { src: from.toDataURL() });
  await made.decode();
  return made;
}

export async function video(from) {
  const made = Object.assign(document.createElement("video"), { muted: true, srcObject: from.captureStream() });
  const redraw = setInterval(() => from.getContext("2d").drawImage(from, 0, 0), 20);
  await Promise.all([made.play(), new Promise((resolve) => made.requestVideoFrameCallback(resolve))]);
  clearInterval(redraw);
  return made;
}

export const pixels = (from) => offscreen(from).getContext("2d").getImageData(0, 0, from.width, from.height).data;
