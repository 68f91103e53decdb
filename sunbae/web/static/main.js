import "./ask.js";
import { showCoverage } from "./coverage.js";
import { byId } from "./page.js";
import { listSources } from "./search.js";
import { language, words } from "./words.js";

const root = document.documentElement;
const views = {
  ask: () => byId("question").focus(),
  search: () => (byId("query").focus(), listSources()),
  coverage: showCoverage,
};

function showView() {
  const wanted = Object.keys(views).find((name) => location.hash === `#${name}`) ?? "ask";
  for (const name of Object.keys(views)) {
    byId(`${name}-view`).hidden = name !== wanted;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === wanted ? "page" : null;
  }
  views[wanted]();
}

root.lang = language;
for (const element of document.querySelectorAll("[data-word]")) element.textContent = words[element.dataset.word];

root.dataset.theme = localStorage.getItem("theme") ?? "";
byId("theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
};
addEventListener("hashchange", showView);
showView();
