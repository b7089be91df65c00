// What talks to the server between page loads: its idle clock, the checks of settings, and progress.
const SIGN_OF_LIFE_MS = 20_000;
const stopped = document.getElementById("stopped");
let heardAt = Date.now();

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => null);
  stopped.hidden = response !== null && response.status !== 403;
  heardAt = Date.now();
  return response?.ok ? response : null;
}

for (const name of ["focus", "keydown", "pointermove", "scroll"]) {
  addEventListener(name, () => {
    if (Date.now() - heardAt < SIGN_OF_LIFE_MS) return;
    heardAt = Date.now();
    ask(document.documentElement.dataset.alive);
  });
}

// A second press, before the answer to the first has loaded, is not sent.
let isSending = false;
addEventListener("pageshow", () => (isSending = false));
addEventListener(
  "submit",
  (event) => {
    if (event.target.method !== "post") return;
    if (isSending) {
      event.preventDefault();
      event.stopPropagation();
    }
    isSending = true;
  },
  { capture: true },
);

// Sending a text to a server that has gone would replace it with the browser's error page.
for (const field of document.querySelectorAll("form textarea")) {
  field.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (await ask(document.documentElement.dataset.alive)) field.form.submit();
    else isSending = false;
  });
}

for (const form of document.querySelectorAll("[data-check]")) {
  const field = form.elements.value;
  const save = form.querySelector(".primary");
  const note = form.querySelector("output");
  let timer;

  async function check() {
    const typed = field.value;
    const response = await ask(form.dataset.check, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    const answer = await response?.json();
    if (!answer || typed !== field.value) return;
    field.setAttribute("aria-invalid", !answer.valid);
    note.textContent = answer.note;
    save.disabled = !answer.valid;
  }

  field.addEventListener("input", () => {
    save.toggleAttribute("data-needs-change", field.value === form.elements.seen.value);
    save.disabled = false;
    clearTimeout(timer);
    timer = setTimeout(check, 200);
  });
}

// Saving one setting loads the page again. What was typed into the others comes along, with the value it was to replace.
const settings = [...document.querySelectorAll("[data-check]")];
const drafts = JSON.parse(sessionStorage.getItem("drafts")) ?? {};
const draftName = (form) => `${form.dataset.check} ${form.elements.key.value}`;
sessionStorage.removeItem("drafts");

for (const form of settings) {
  const { value: field, seen } = form.elements;
  if (draftName(form) in drafts) {
    [field.value, seen.value] = drafts[draftName(form)];
    field.dispatchEvent(new Event("input"));
    form.closest("details")?.setAttribute("open", "");
  }
  form.addEventListener("submit", () => {
    const unsaved = settings
      .filter((other) => other !== form)
      .map((other) => [draftName(other), [other.elements.value.value, other.elements.seen.value]])
      .filter(([, [typed, saved]]) => typed !== saved);
    sessionStorage.setItem("drafts", JSON.stringify(Object.fromEntries(unsaved)));
  });
}

for (const select of document.querySelectorAll("[data-describes]")) {
  const describe = () => {
    document.getElementById(select.dataset.describes).textContent = select.selectedOptions[0].dataset.summary;
  };
  select.addEventListener("change", describe);
  describe();
}

async function follow(runner) {
  const step = await (await ask(runner.dataset.progress))?.json();
  if (!step) return stopped.hidden && setTimeout(follow, 2000, runner);
  if (step.finished) return location.reload();
  const bar = runner.querySelector("progress");
  runner.querySelector("[role=status]").textContent = step.label + (step.total ? `, ${step.done} of ${step.total}` : "");
  if (step.done) Object.assign(bar, { max: step.total, value: step.done });
  else bar.removeAttribute("value");
  setTimeout(follow, 400, runner);
}

document.querySelectorAll("[data-progress]").forEach(follow);
