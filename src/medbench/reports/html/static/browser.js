// The question browser. Data reaches the page as text nodes alone, so it is never parsed as markup.
"use strict";
(() => {
  const PAGE = 10;
  const byId = (id) => document.getElementById(id);
  const { models, outcomes, words } = JSON.parse(byId("labels").textContent);
  const rows = JSON.parse(byId("rows").textContent);
  let matches = [];
  let first = 0;

  const say = (key, values) => words[key].replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en"));

  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children.filter(Boolean));
    return made;
  }

  // A text, or a list whose items are each met or else `unmet`.
  function content(value, unmet) {
    if (!(value.items ?? value).length) return element("div", "nothing", words.nothing);
    if (!value.items) return element("div", "text", value);
    const items = value.items.map(([text, met]) => {
      const state = met ? "met" : unmet;
      const item = element("li", state, text);
      item.title = words[state];
      return item;
    });
    return element("ul", "items", ...items, value.more && element("li", "nothing", say("more", { n: value.more })));
  }

  function keyPoints(points) {
    const list = content(points, "missed");
    for (const item of list.querySelectorAll("[title]")) item.append(element("small", "", item.title));
    return titled("aside points", words.points, list);
  }

  const titled = (className, title, ...children) => element("div", className, element("h4", "", title), ...children);
  const aside = (key, text) => text && titled(`aside ${key}`, words[key], content(text));

  function answer(reply, model) {
    const { judgement } = reply;
    return element("div", "answer",
      element("p", "",
        models.length > 1 && element("span", `model s${model}`, element("bdi", "", models[model])),
        element("span", `outcome ${reply.outcome}`, outcomes[reply.outcome])),
      titled("cell reply", words.reply,
        aside("reasoning", reply.reasoning), content(reply.text), aside("error", reply.error)),
      titled("cell read", words.read,
        content(reply.read, "extra"),
        aside("evidence", reply.evidence),
        judgement && titled("aside judgement", say("judgement", judgement), content(judgement.reason))),
      titled("cell gold", words.gold, content(reply.gold, "missed"), reply.points && keyPoints(reply.points)));
  }

  function card({ row, shown }) {
    return element("article", "card",
      element("h3", "", row.dataset,
        element("small", "", say("row", { n: row.row })),
        row.department && element("small", "", row.department)),
      titled("cell prompt", words.prompt, content(row.prompt)),
      element("div", "", ...shown.map((model) => answer(row.replies[model], model))));
  }

  function draw() {
    const last = Math.min(first + PAGE, matches.length);
    byId("cards").replaceChildren(...matches.slice(first, last).map(card));
    byId("showing").textContent =
      matches.length ? say("showing", { first: first + 1, last, all: matches.length }) : words.no_match;
    byId("previous").disabled = first === 0;
    byId("next").disabled = last === matches.length;
  }

  function holds(value, wanted) {
    if (typeof value === "string") return value.toLowerCase().includes(wanted);
    return value instanceof Object && Object.values(value).some((part) => holds(part, wanted));
  }

  function filter() {
    const [model, dataset, outcome, text] =
      ["model", "dataset", "outcome", "text"].map((name) => byId(`filter-${name}`).value);
    const wanted = text.trim().toLowerCase();
    const fits = (row, index) => {
      const { outcome: found, ...texts } = row.replies[index];
      return (!model || index === Number(model))
        && (!outcome || found === outcome || (outcome === "miss" && found !== "right"))
        && (!wanted || holds([row.prompt, row.department, texts], wanted));
    };
    matches = rows
      .filter((row) => !dataset || row.dataset === dataset)
      .map((row) => ({ row, shown: [...models.keys()].filter((index) => fits(row, index)) }))
      .filter(({ shown }) => shown.length);
    first = 0;
    draw();
  }

  function turn(pages) {
    first += pages * PAGE;
    draw();
    byId("filters").scrollIntoView();
  }

  byId("filters").addEventListener("input", filter);
  byId("previous").addEventListener("click", () => turn(-1));
  byId("next").addEventListener("click", () => turn(1));
  filter();
})();
