// What live pages and reports share: forms that act at once, the slider, and redrawing in place.
"use strict";

const main = document.querySelector("main");
const all = (selector, within = main) => [...within.querySelectorAll(selector)];

/** A form's fields as a query, without those that are empty. */
function queryOf(form) {
  return new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
}

/** Shows the policy's answer for the chosen metric and level. All of them are in the page. */
function showLevel() {
  const [metric, slider] = [main.querySelector("#metric"), main.querySelector("#level")];
  for (const panel of all("[data-metric]")) {
    panel.classList.toggle("chosen", panel.dataset.metric === metric.value);
  }
  for (const part of all("[data-level]")) {
    part.classList.toggle("chosen", part.dataset.level === slider.value);
  }
  const reading = main.querySelector(".chosen > * .chosen[data-reading]")?.dataset.reading;
  if (reading === undefined) return;
  main.querySelector("#reading").textContent = reading;
  slider.setAttribute("aria-valuetext", reading);
}

/** Makes a node like another by the least change, so that focus, scrolling and typing stay. */
function morph(node, model) {
  if (node.isEqualNode(model)) return;
  if (node.nodeName !== model.nodeName || !model.attributes || model.nodeName === "svg") {
    return node.replaceWith(model);
  }
  // Its options would shift under the pointer while it is open.
  if (node.nodeName === "SELECT" && node === document.activeElement) return;
  const chosen = node.id === "metric" && node.value;
  for (const { name } of [...node.attributes]) {
    if (!model.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const [olds, news] = [[...node.childNodes], [...model.childNodes]];
  news.forEach((child, index) => (olds[index] ? morph(olds[index], child) : node.append(child)));
  olds.slice(news.length).forEach((child) => child.remove());
  if (chosen) node.selectedIndex = Math.max(0, [...node.options].findIndex((o) => o.value === chosen));
}

/** Shows a view, with its forms as its address has them. What is being typed is left alone. */
function redraw(view, query) {
  morph(main, view);
  for (const field of all("form select, form [type=search]")) {
    if (field.type !== "search" || field !== document.activeElement) {
      field.value = query.get(field.name) ?? "";
    }
  }
  showLevel();
}

/** Calls `go` with a form's query whenever one of its fields changes. */
function onForms(go) {
  main.addEventListener("submit", (event) => event.preventDefault());
  main.addEventListener("input", ({ target }) => {
    if (target.form) go(queryOf(target.form), target.type === "search");
    else showLevel();
  });
}
