// The keyboard. An element with data-key is used by that key; j and k move over those with data-item.
const items = [...document.querySelectorAll("[data-item]")];
const isField = (element) => element.matches("input, textarea, select");
let prefix = "";

function move(step) {
  const at = items.findIndex((item) => item.contains(document.activeElement));
  const next = items[Math.min(Math.max(at + step, 0), items.length - 1)];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches("article") ? "start" : "nearest" });
}

// A key inside an item acts only while that item has the focus.
function targetOf(key) {
  return [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === key && (each.closest("[data-item]")?.contains(document.activeElement) ?? true),
  );
}

function inField(event) {
  if (event.key === "Escape") event.target.blur();
  else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
}

addEventListener("keydown", (event) => {
  if (isField(event.target)) return inField(event);
  const isAltGraph = event.getModifierState("AltGraph");
  if (event.metaKey || (event.ctrlKey && !isAltGraph) || (event.altKey && /^[a-z]$/.test(event.key))) return;
  const key = prefix + event.key;
  prefix = key === "g" ? "g " : "";
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  if (key === "Escape") document.querySelector(".projects")?.removeAttribute("open");
  const target = targetOf(key);
  if (!target || event.repeat) return; // a key that is held down must not approve the next proposal too
  event.preventDefault();
  target.focus();
  if (isField(target)) target.select();
  else target.click();
});

addEventListener("click", ({ target }) => {
  if (!target.closest(".projects")) document.querySelector(".projects")?.removeAttribute("open");
  target.closest("[data-dismiss]")?.parentElement.remove();
  const revealed = document.getElementById(target.closest("[data-reveals]")?.dataset.reveals);
  if (revealed) {
    revealed.hidden = false;
    const field = revealed.querySelector("textarea");
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
  }
});

// A filter applies as soon as it is chosen, and has the focus again on the next page.
for (const select of document.querySelectorAll("[data-submits]")) {
  select.addEventListener("change", () => {
    sessionStorage.setItem("focus", select.name);
    select.form.requestSubmit();
  });
  if (sessionStorage.getItem("focus") === select.name) select.focus();
}
sessionStorage.removeItem("focus");

const start = document.querySelector("[data-start]");
start?.focus({ preventScroll: true });
if (start && start !== items[0]) start.scrollIntoView({ block: start.matches("article") ? "start" : "center" });
