// What all parts of the page use. Text only ever becomes text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child) => child !== "" && child != null));
  return made;
}

// visible shows control characters, and those that reverse the direction of text, as a mark.
export const visible = (text) => text.replace(/[^\P{Cc}\n\t\r]|\p{Bidi_Control}/gu, "\ufffd");

export function bar(fraction, className = "") {
  const filled = element("span", "");
  filled.style.width = `${100 * Math.min(Math.max(fraction, 0), 1)}%`;
  return element("span", `bar ${className}`, filled);
}

export const badge = (state) => element("span", `badge ${state}`, state);

export const status = (figures) => figures.stale ? "stale" : figures.waits_for ? `waits: ${figures.waits_for}` : figures.state;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const count = (n) => n < 10000 ? n.toLocaleString("en") : compact.format(n);

export function bytes(n) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  const value = n / 1024 ** unit;
  return `${value.toFixed(value < 10 && unit > 0 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds % 3600 / 60)} min`;
}

// buttons keeps a button for each item in a container from one refresh to the next, so that no click or focus is lost.
export function buttons(container, items, choose, fill) {
  const old = new Map([...container.querySelectorAll(":scope > button")].map((button) => [button.dataset.id, button]));
  items.forEach((item, at) => {
    const button = old.get(String(item.id)) ?? element("button", "");
    old.delete(String(item.id));
    button.dataset.id = item.id;
    button.onclick = () => choose(item.id);
    fill(button, item, at);
    if (container.children[at] !== button) container.insertBefore(button, container.children[at] ?? null);
  });
  old.forEach((button) => button.remove());
}
