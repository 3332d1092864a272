// The page as an example's window: its size, clock, pointer and files.

// How many pixels of scrolling count as one step of a wheel.
const PIXELS_A_STEP = 100;

const query = new URLSearchParams(location.search);
const picture = query.get("picture")?.split("x").map(Number);
const element = document.querySelector("canvas");
const notice = document.getElementById("error");
const dragged = [0, 0];
let steps = 0;
let began;
let files = new Map();
let chosen;

element.addEventListener("pointermove", (event) => {
  if (!(event.buttons & 1)) return;
  dragged[0] += event.movementX / element.clientHeight;
  dragged[1] += event.movementY / element.clientHeight;
});
element.addEventListener("wheel", (event) => (steps -= event.deltaY / PIXELS_A_STEP), { passive: true });

export const canvas = () => element;
export const take_drag = () => dragged.splice(0, 2, 0, 0);
export const next_frame = () => new Promise((resolve) => requestAnimationFrame(() => resolve()));
export const wants_picture = () => picture !== undefined;
export const take_picture = () => new Promise((resolve) => element.toBlob(resolve));
export const send_picture = (taken) => taken.then((body) => fetch("picture", { method: "POST", body }));
export const chosen_bytes = (name) => files.get(name.toLowerCase());

export function take_wheel() {
  const taken = steps;
  steps = 0;
  return taken;
}

// The page keeps its first error, which may be about a file that was refused long ago.
export function show_error(text) {
  notice.textContent = "";
  reportError(text);
}

export function size() {
  return picture ?? [element.clientWidth, element.clientHeight].map((side) => Math.round(side * devicePixelRatio));
}

export function seconds() {
  const now = performance.now();
  began ??= now;
  return Number(query.get("time")) + (now - began) / 1000;
}

export function offer_files(help) {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  // Otherwise choosing a file again, after editing it, is no change.
  input.addEventListener("click", () => (input.value = ""));
  input.addEventListener("change", async () => {
    const list = [...input.files];
    const read = async (file) => [file.name.toLowerCase(), new Uint8Array(await file.arrayBuffer())];
    files = new Map(await Promise.all(list.map(read)));
    chosen = (list.find((file) => /\.gl(tf|b)$/i.test(file.name)) ?? list[0])?.name;
  });
  document.body.appendChild(document.createElement("label")).append(`${help}, with any files that it names: `, input);
}

export function newly_chosen() {
  const name = chosen;
  chosen = undefined;
  if (name !== undefined) notice.textContent = "";
  return name;
}
