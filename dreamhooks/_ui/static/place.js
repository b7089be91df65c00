// The place on a page: what is in view, and coming back to it after an action.
export const items = [...document.querySelectorAll("[data-item]")];
export const rowOf = (element) => element.closest("article[data-item], .rows > li");

export function isInView(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(height, innerHeight) / 2;
}

const chosen = [...new URLSearchParams(location.search)].filter(([, value]) => value).sort();
const name = `place ${location.pathname} ${chosen}`;

function keep() {
  const marked = items.findIndex((item) => rowOf(item).contains(document.activeElement));
  sessionStorage.setItem(name, JSON.stringify([scrollY, marked]));
}

addEventListener("submit", ({ target }) => target.method === "post" && keep());
addEventListener("click", ({ target }) => target.closest("a[data-item]") && keep());

const kept = JSON.parse(sessionStorage.getItem(name));
const start = document.querySelector("[data-start]");
sessionStorage.removeItem(name);
if (start) {
  start.focus({ preventScroll: true });
  if (start !== items[0]) start.scrollIntoView({ block: start.matches("article") ? "start" : "center" });
} else if (kept) {
  scrollTo(0, kept[0]);
  items[Math.min(kept[1], items.length - 1)]?.focus({ preventScroll: true });
}
