import { html } from "./preact.js";

const THUMB = "M7 11v9H4v-9zM7 11l4-7c1.5 0 2.5 1 2.2 2.6L12.7 10H18c1.3 0 2.2 1.2 1.9 2.5l-1.3 6c-.2.9-1 1.5-1.9 1.5H7";
const PATHS = {
  add: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  down: THUMB,
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5M12 7.9v.1",
  link: "M10 14l4-4M11 7l1.5-1.5a4 4 0 0 1 6 6L17 13M13 17l-1.5 1.5a4 4 0 0 1-6-6L7 11",
  list: "M4 7h16M4 12h16M4 17h10",
  open: "M14 5h5v5M19 5l-8 8M18 14v5H5V6h5",
  quote: "M5 7h5v5c0 3-1.5 4.5-4 5M5 7v5h5M14 7h5v5c0 3-1.5 4.5-4 5M14 7v5h5",
  theme: "M20 14.5A8 8 0 0 1 9.5 4 8 8 0 1 0 20 14.5z",
  trash: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  up: THUMB,
  verified: "M12 3l7 3v6c0 4-3 7.5-7 9-4-1.5-7-5-7-9V6zM9 12l2 2 4-4",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

export const Icon = ({ name }) => html`<svg class="icon ${name}" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
