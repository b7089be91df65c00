// Not deferred, so that a chosen theme is there before the first paint.
{
  const themes = ["system", "light", "dark"];
  const root = document.documentElement;
  root.dataset.theme = themes.find((name) => name === localStorage.getItem("dreamhooks-theme")) ?? "system";

  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    const label = () => (button.textContent = `Theme: ${root.dataset.theme}`);
    label();
    button.addEventListener("click", () => {
      root.dataset.theme = themes[(themes.indexOf(root.dataset.theme) + 1) % themes.length];
      localStorage.setItem("dreamhooks-theme", root.dataset.theme);
      label();
    });
  });
}
