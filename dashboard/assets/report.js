
// Moves between the views of a report, and sorts, filters and pages its table as the daemon would.

const PAGE = 50;

/** An address as its path and query. */
function parse(address) {
  const [path, query] = address.replace(/^#/, "").split("?");
  return [path || "overview", new URLSearchParams(query)];
}

/** The one way to write an address. Only the table's depends on more than a template. */
function canonical(path, query) {
  const sorted = new URLSearchParams(path === "runs" ? "" : query);
  sorted.sort();
  return `${path}?${sorted}`;
}

const parts = new Map(
  all("template[data-address]", document).map((t) => [canonical(...parse(t.dataset.address)), t.content]),
);
parts.set(canonical("overview"), document.createDocumentFragment());
parts.get(canonical("overview")).append(...main.cloneNode(true).childNodes);
const partAt = (address) => parts.get(canonical(...parse(address)));

let rows;
const numberIn = (cell) => (cell === "" ? NaN : Number(cell));

/** A test of a row: a comparison such as `score > 0.5`, or else text in any cell. */
function testOf(term, labels) {
  const [, name, side, orEqual, limit] = term.match(/^(.*)([<>])(=?)(.+)$/) ?? [];
  const column = labels.indexOf(name?.trim());
  if (column < 0 || Number.isNaN(Number(limit))) {
    return (row) => row.some((cell) => cell.toLowerCase().includes(term.toLowerCase()));
  }
  return (row) => {
    const lead = (numberIn(row[column]) - limit) * (side === "<" ? -1 : 1);
    return lead > 0 || (orEqual !== "" && lead === 0);
  };
}

/** Numbers come before text, and empty cells last either way. */
function sorted(rows, column, sign) {
  const keyed = rows.map((row) => [row[column], numberIn(row[column]), row]);
  keyed.sort(([a, x], [b, y]) => {
    if (a === "" || b === "") return (a === "") - (b === "");
    return sign * (Number.isNaN(x) - Number.isNaN(y) || (Number.isNaN(x) ? (a > b) - (a < b) : x - y));
  });
  return keyed.map(([, , row]) => row);
}

function fillTable(view, query) {
  rows ??= document.querySelector("#table").content.textContent.split("\n").map((line) => line.split("\t"));
  const headings = all("thead th", view);
  const keys = headings.map((heading) => heading.dataset.key);
  const terms = (query.get("find") ?? "").split(",").map((term) => term.trim());
  const tests = terms.map((term) => testOf(term, headings.map((heading) => heading.textContent)));
  for (const key of ["state", "phase"].filter((key) => query.has(key))) {
    tests.push((row) => row[keys.indexOf(key)] === query.get(key));
  }
  const column = Math.max(0, keys.indexOf(query.get("sort")));
  const descending = query.get("order") !== "asc";
  const found = sorted(rows.filter((row) => tests.every((test) => test(row))), column, descending ? -1 : 1);
  const pages = Math.max(1, Math.ceil(found.length / PAGE));
  const page = Math.min(pages, Math.max(1, Number(query.get("page")) || 1));

  const point = (link, changes) => {
    link.href = `#runs?${new URLSearchParams({ ...Object.fromEntries(query), ...changes })}`;
  };
  headings.forEach((heading, index) => {
    heading.ariaSort = index === column ? (descending ? "descending" : "ascending") : null;
    const order = index === column && descending ? "asc" : "desc";
    point(heading.firstChild, { sort: keys[index], order, page: 1 });
  });
  for (const [id, to] of [["#previous", page - 1], ["#next", page + 1]]) {
    if (to >= 1 && to <= pages) point(view.querySelector(id), { page: to });
    else view.querySelector(id).removeAttribute("href");
  }
  const count = `${found.length.toLocaleString("en")} run${found.length === 1 ? "" : "s"}`;
  view.querySelector("#place").textContent = `Page ${page} of ${pages.toLocaleString("en")} · ${count}`;
  const model = view.querySelector("tbody tr");
  const draw = (row) => {
    const line = model.cloneNode(true);
    line.className = row[1];
    all("th a, td", line).forEach((cell, index) => (cell.textContent = row[index]));
    line.querySelector("a").href = `#run?run=${row[0]}`;
    return line;
  };
  model.parentNode.replaceChildren(...found.slice((page - 1) * PAGE, page * PAGE).map(draw));
}

/** Points downloads at their text, and takes away the ways to what the file does not hold. */
function prune(view, path) {
  for (const link of all("a[href^='#']", view)) {
    const part = partAt(link.getAttribute("href"));
    if (!part) link.removeAttribute("href");
    else if (link.download) link.href = part.url ??= URL.createObjectURL(new Blob([part.textContent]));
  }
  for (const option of all("form option", view)) {
    const query = queryOf(option.form);
    query.set(option.parentNode.name, option.value);
    if (option.value && !parts.has(canonical(path, query))) option.disabled = option.hidden = true;
  }
}

let shownPath;

function show() {
  const [path, query] = parse(partAt(location.hash) ? location.hash : "");
  const view = main.cloneNode();
  view.append(document.importNode(parts.get(canonical(path, query)), true));
  if (path === "runs" && view.querySelector("tbody tr")) fillTable(view, query);
  prune(view, path);
  redraw(view, query);
  if (path !== (shownPath ?? path)) scrollTo(0, 0);
  shownPath = path;
}

onForms((query, isTyped) => {
  const now = parse(location.hash)[1];
  ["sort", "order"].filter((key) => now.has(key)).forEach((key) => query.set(key, now.get(key)));
  // A version that the file holds only over all instances is shown so.
  if (!parts.has(canonical(shownPath, query))) query.delete("version");
  location[isTyped ? "replace" : "assign"](`#${shownPath}?${query}`);
});
addEventListener("hashchange", show);
show();
