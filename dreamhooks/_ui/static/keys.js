// The keyboard. An element with data-key is used by that key; j and k move over those with data-item.
import { isInView, items, rowOf } from "./place.js";

const isField = (element) => element.matches("input:not([type=checkbox]), textarea, select");
let prefix = "";

// From a mark that has been scrolled away, it starts again at what is in view.
function move(step) {
  const at = items.findIndex((item) => rowOf(item).contains(document.activeElement) && isInView(rowOf(item)));
  const first = items.find((item) => isInView(rowOf(item))) ?? items[0];
  const next = at < 0 ? first : items[Math.min(Math.max(at + step, 0), items.length - 1)];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches("article") ? "start" : "nearest" });
}

// A key inside a row acts only while that row has the focus, and none acts on what is hidden or covered.
function targetOf(key) {
  const cover = document.querySelector(":popover-open");
  return [...document.querySelectorAll("[data-key]")].find(
    (each) =>
      each.dataset.key === key &&
      each.checkVisibility() &&
      (!cover || each.popoverTargetElement === cover) &&
      (rowOf(each)?.contains(document.activeElement) ?? true),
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
  if (event.key === "Shift") return;
  const key = prefix + event.key;
  prefix = event.key === "g" ? "g " : "";
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  if (key === "Escape") document.querySelector(".projects")?.removeAttribute("open");
  const target = targetOf(key);
  if (!target || event.repeat) return; // a key that is held down must not approve the next proposal too
  event.preventDefault();
  const draft = [...document.querySelectorAll("form textarea")].find((each) => each.value !== each.dataset.saved);
  if (draft && target.matches("a, form button")) {
    draft.closest("[popover]")?.showPopover();
    return draft.focus(); // leaving the page would lose it
  }
  const subject = rowOf(target) ?? target.closest("form[method=post]");
  if (subject && !isInView(subject)) return subject.scrollIntoView({ block: "nearest" });
  if (!target.matches("[type=checkbox], .bulk *")) target.focus();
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
