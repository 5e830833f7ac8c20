const [status, result, stop, token] = ["status", "result", "stop", "token"].map((id) => document.getElementById(id));
const tabs = document.querySelectorAll("nav button");
let running = new AbortController();

function say(text, isFault = false) {
  status.textContent = text;
  status.className = isFault ? "warning" : "note";
}

function clear() {
  running.abort();
  running = new AbortController();
  result.replaceChildren();
  stop.hidden = true;
  say("");
}

async function* frames(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}

function show(html) {
  const { scrollLeft, scrollTop } = result.querySelector(".map") ?? {};
  result.innerHTML = html; // the server has escaped what users and models wrote
  result.querySelector(".map")?.scrollTo(scrollLeft, scrollTop);
}

async function submit(form) {
  clear();
  const { signal } = running;
  const body = Object.fromEntries(new FormData(form));
  if (body.budget) body.budget = Number(body.budget);
  say(form.id === "check" ? "Checking…" : "Searching…");
  stop.hidden = false;
  try {
    const response = await fetch(`page/${form.id}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token.value}` }) },
      body: JSON.stringify(body),
      signal,
    });
    if (!response.ok) throw (await response.json()).error;
    for await (const frame of frames(response)) {
      if (frame.error) throw frame.error;
      show(frame.html);
    }
    say("");
  } catch (error) {
    if (signal.aborted) return;
    say(error.message, true);
  }
  stop.hidden = true;
}

for (const form of document.forms) {
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(form);
  };
}

for (const chosen of tabs) {
  chosen.onclick = () => {
    if (chosen.ariaPressed === "true") return;
    clear();
    for (const tab of tabs) {
      tab.ariaPressed = tab === chosen;
      document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
  };
}

stop.onclick = () => {
  running.abort();
  stop.hidden = true;
  say("Stopped.");
};
