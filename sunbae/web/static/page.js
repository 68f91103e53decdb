// What the three views share: elements, requests and the passage dialog.
import { words } from "./words.js";

export const byId = (id) => document.getElementById(id);

// Children that are strings become text, so nothing indexed can become markup.
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child != null));
  return element;
}

export function problem(error) {
  const down = words.unreachable;
  return make("p", { className: "alarm", role: "alert" }, error instanceof TypeError ? down : error.message);
}

export async function request(path, body, signal) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    signal,
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
  });
  if (response.status === 401 && (await unlock())) return request(path, body, signal);
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

async function unlock() {
  const dialog = byId("unlock");
  if (!dialog.open) {
    byId("token").value = "";
    dialog.showModal();
  }
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  const token = byId("token").value.replace(/[^ -~]/g, "").trim();
  sessionStorage.setItem("token", token);
  return token !== "";
}

// A browser opens no file:// link from a web page, and no other scheme is safe.
export function linkTo(hit, text) {
  if (!/^https?:\/\//.test(hit.url)) return make("span", { title: hit.url }, text);
  return make("a", { href: hit.url, target: "_blank", rel: "noreferrer" }, text);
}

export const placeOf = (hit) => [hit.source, ...hit.path].join(" › ");

export function citation(hit, text) {
  const onclick = () => {
    byId("passage-title").textContent = hit.title;
    byId("passage-place").textContent = placeOf(hit);
    byId("passage-text").textContent = hit.passage;
    byId("passage-link").replaceChildren(linkTo(hit, hit.url));
    byId("passage").showModal();
  };
  const ariaLabel = `${text}: ${words.passageFrom} ${hit.title}`;
  return make("button", { type: "button", className: "cite", ariaLabel, onclick }, text);
}
