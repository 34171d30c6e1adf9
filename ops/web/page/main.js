// Logs in, and asks once a second for what is on the screen, unless the tab is hidden.

import { showGraph, showNode } from "./plan.js";
import { badge, bar, buttons, byId, bytes, duration, element, visible } from "./show.js";

const refreshMilliseconds = 1000;
// query is the report on the screen. Until the user chooses one, it follows the oldest that is running.
const view = { query: null, node: null };

const chosenQuery = () => Number(location.hash.slice(1)) || null;
const hasEnded = (query) => ["done", "failed", "cancelled"].includes(query.state);

async function ask(method, path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.token ?? ""}` };
  const response = await fetch(`api/${path}`, { method, headers, body: body && JSON.stringify(body) });
  const answer = await response.json();
  if (response.status === 401) showLogin(answer.error);
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

function showLogin(reason = "") {
  delete sessionStorage.token;
  view.query = null;
  byId("refusal").textContent = visible(reason);
  showPage();
}

function showPage() {
  const loggedIn = Boolean(sessionStorage.token);
  byId("login").hidden = loggedIn;
  for (const id of ["live", "logout", "health"]) byId(id).hidden = !loggedIn;
  byId("query").hidden = !view.query;
  byId("nothing").hidden = Boolean(view.query);
}

function showCluster(overview) {
  byId("health").className = `badge ${overview.healthy ? "running" : "failed"}`;
  byId("health").textContent = overview.health;
  byId("hosts").replaceChildren(...overview.hosts.map((host) => element("div", "host",
    element("span", host.stale ? "word stale" : "", host.address + (host.stale ? " (stale)" : "")),
    element("span", "copies", ...overview.copies.filter((copy) => copy.host === host.address).map((copy) => {
      const good = copy.state === "up" || copy.state === "in sync";
      const mark = element("span", `${copy.primary ? "primary" : "mirror"} ${good ? "" : "failed"}`, copy.segment < 0 ? "C" : String(copy.segment));
      mark.title = `${copy.segment < 0 ? "coordinator" : `segment ${copy.segment}`}, ${copy.primary ? "primary" : "mirror"}: ${copy.state}`;
      return mark;
    })))));
  byId("groups").replaceChildren(...overview.resource_groups.map((group) => element("div", "group",
    element("span", "", visible(group.name)), bar(group.cpu_percent / 100, "running"), element("span", "muted", `${Math.round(group.cpu_percent)}%`),
    element("span", group.queued ? "word queued" : "muted",
      `${group.running}${group.concurrency < 0 ? "" : `/${group.concurrency}`}${group.queued ? ` + ${group.queued} queued` : " active"}`))));
}

function showList(id, queries) {
  buttons(byId(id), queries, (chosen) => { location.hash = chosen; }, (button, query) => {
    button.className = query.id === view.query?.id ? "chosen" : "";
    button.replaceChildren(
      element("span", "line", badge(query.state), element("span", "muted", `${visible(query.user)} · pid ${query.pid}`),
        query.advice.length ? element("span", "word queued", query.advice[0].cause) : null, element("span", "time", duration(query.seconds))),
      element("code", "", visible(query.query.slice(0, 200))),
      ...hasEnded(query) ? [] : [bar(query.progress, query.state)]);
  });
}

function showQuery() {
  const query = view.query;
  showPage();
  if (!query) return;
  const facts = [`pid ${query.pid}`, `${query.user} on ${query.database}`, query.resource_group, `CPU ${duration(query.cpu_seconds)}`, `memory ${bytes(query.memory_bytes)}`];
  byId("summary").replaceChildren(element("h2", "", `Query ${query.id}`), badge(query.state), element("strong", "", duration(query.seconds)),
    element("span", "muted", visible(facts.filter(Boolean).join(" · "))));
  byId("cancel").hidden = hasEnded(query);
  // Setting the same text again would drop the user's selection.
  if (byId("text").textContent !== visible(query.query)) byId("text").textContent = visible(query.query);
  byId("advice").replaceChildren(
    ...query.error ? [element("p", "error", visible(query.error))] : [],
    ...query.advice.map((advice) => element("p", "", element("strong", "", advice.cause), visible(advice.text))));
  const nodes = query.plan ?? [];
  const wanted = view.node ?? query.advice.find((advice) => advice.node >= 0)?.node;
  const node = nodes.find((one) => one.id === wanted) ?? nodes[0];
  showGraph(query, node?.id, (id) => { view.node = id; showQuery(); });
  showNode(node);
}

async function readQuery(id) {
  if (id && view.query?.id === id && hasEnded(view.query)) return;
  const query = id ? await ask("GET", `queries/${id}`).catch((error) => error.status === 404 ? null : Promise.reject(error)) : null;
  const isNew = query?.id !== view.query?.id;
  view.query = query;
  if (isNew) view.node = null;
  showQuery();
  if (isNew) document.querySelector(".card.chosen")?.scrollIntoView({ block: "nearest", inline: "center" });
}

async function refresh() {
  if (!sessionStorage.token || document.hidden) return;
  try {
    const overview = await ask("GET", "overview");
    await readQuery(chosenQuery() ?? overview.running[0]?.id ?? view.query?.id ?? overview.recent[0]?.id);
    showCluster(overview);
    showList("running", overview.running);
    showList("recent", overview.recent);
    byId("problem").textContent = "";
  } catch (error) {
    byId("problem").textContent = error.status === 401 ? "" : `Could not refresh: ${visible(error.message)}`;
  }
}

byId("login").onsubmit = async (event) => {
  event.preventDefault();
  try {
    sessionStorage.token = (await ask("POST", "login", Object.fromEntries(new FormData(event.target)))).token;
    event.target.password.value = "";
    await refresh();
    showPage();
  } catch (error) {
    showLogin(error.message);
  }
};

byId("logout").onclick = () => ask("POST", "logout").finally(() => { showLogin(); location.reload(); });

byId("cancel").onclick = () => {
  const id = view.query.id;
  if (confirm(`Cancel query ${id}?`)) ask("POST", `queries/${id}/cancel`).then(refresh, (error) => alert(error.message));
};

addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
showPage();
for (;;) {
  await refresh();
  await new Promise((resume) => setTimeout(resume, refreshMilliseconds));
}
