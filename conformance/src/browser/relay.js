// The page's side of the relay.

export async function receive(path) {
  return (await fetch(path)).text();
}

export const queued_tasks = () => new Promise((resolve) => setTimeout(resolve));

// It blocks, so that lines arrive in order, and even if the case then hangs or panics.
export function post(path, text) {
  const request = new XMLHttpRequest();
  request.open("POST", path, false);
  request.send(text);
}
