// Selecting rows, or all matches, for one action.
const form = document.getElementById("bulk");
const boxes = [...document.querySelectorAll("input[name=chosen]")];
const whole = document.getElementById("whole-page");
const all = form?.elements.all;
let last;

function show() {
  const ticked = boxes.filter((box) => box.checked);
  const suiting = new Set(ticked.flatMap((box) => box.dataset.actions.split(" ")));
  whole.checked = ticked.length === boxes.length;
  whole.indeterminate = ticked.length > 0 && !whole.checked;
  form.querySelector("output").textContent = ticked.length
    ? `${all?.checked ? all.dataset.total : ticked.length} selected`
    : "Select the page";
  for (const button of form.querySelectorAll("button")) button.hidden = !(all?.checked || suiting.has(button.value));
}

function tick(some, checked) {
  for (const box of some) box.checked = checked;
  if (all && !checked) all.checked = false;
  show();
}

if (form) {
  boxes.forEach((box, at) =>
    box.addEventListener("click", ({ shiftKey }) => {
      const from = shiftKey ? (last ?? at) : at;
      tick(boxes.slice(Math.min(from, at), Math.max(from, at) + 1), box.checked);
      last = at;
    }),
  );
  whole.addEventListener("click", () => tick(boxes, whole.checked));
  all?.addEventListener("click", () => tick(boxes, all.checked));
  // Enter on a box would send the form with its first button.
  addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.type === "checkbox") event.preventDefault();
  });
  addEventListener("pageshow", show);
  show();
}
