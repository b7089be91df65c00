// Not deferred, so that a chosen theme is there before the first paint.
// It is kept in a cookie, because localStorage would be lost with the port at each launch.
{
  const themes = ["system", "light", "dark"];
  const root = document.documentElement;
  root.dataset.theme = themes.find((name) => document.cookie.includes(`dreamhooks-theme=${name}`)) ?? "system";

  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    const label = () => (button.textContent = `Theme: ${root.dataset.theme}`);
    label();
    button.addEventListener("click", () => {
      root.dataset.theme = themes[(themes.indexOf(root.dataset.theme) + 1) % themes.length];
      document.cookie = `dreamhooks-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
      label();
    });
  });
}
