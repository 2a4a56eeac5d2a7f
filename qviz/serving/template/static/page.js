// Runs in the served page's head, before Voila's own scripts.
{
  const { src } = document.currentScript;

  window.qvizPlotly = new Promise((resolve) => {
    const onload = () => resolve(window.Plotly);
    document.head.append(Object.assign(document.createElement("script"), { src: new URL("plotly.js", src), onload }));
  });

  const asked = new URLSearchParams(location.search).get("theme");
  let dark = asked ? asked === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const applyTheme = () => {
    document.getElementById("dark-theme").media = dark ? "all" : "not all";
    if (document.body) document.body.dataset.jpThemeLight = !dark;
  };
  applyTheme();

  addEventListener("DOMContentLoaded", () => {
    applyTheme();
    const toggle = Object.assign(document.createElement("button"), { id: "theme", textContent: "◐" });
    toggle.title = toggle.ariaLabel = "Switch between light and dark";
    toggle.onclick = () => {
      dark = !dark;
      applyTheme();
      const url = new URL(location);
      url.searchParams.set("theme", dark ? "dark" : "light");
      history.replaceState(null, "", url);
    };
    document.body.append(toggle);
  });
}
