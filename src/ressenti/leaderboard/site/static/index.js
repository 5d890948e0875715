// The front page.
"use strict";

const FIRST_ROWS = 50;

const languageNames = new Intl.DisplayNames("en", { type: "language" });
const languageName = (code) => (/^[a-z]{2,3}$/.test(code) ? languageNames.of(code) : code);
const isOneLanguage = (code) => !["", "multilingual", "mul", "none", "zxx"].includes(code);

function languageOptions(things) {
  const codes = new Set(things.flatMap((thing) => thing.languages).filter(isOneLanguage));
  return [...codes].map((code) => new Option(languageName(code), code)).sort((a, b) => a.text.localeCompare(b.text));
}

/** The tasks in a language that have results, or all of them if none has, so that the page can say so. */
function tasksIn(code, protocol) {
  const spoken = BOARD.tasks.filter((task) => task.languages.includes(code));
  return spoken.some((task) => hasResults(protocol, task)) ? spoken.filter((task) => hasResults(protocol, task)) : spoken;
}

const sameTasks = (a, b) => a.length === b.length && a.every((task, index) => task === b[index]);

/** The filters that are in force, in the words of their controls. */
function filterText(values) {
  return Object.keys(filtersOf(values)).map((name) => {
    const select = $(`[name=${name}]`);
    return `${select.parentNode.firstChild.textContent.trim()}: ${[...select.options].find((option) => option.value === values[name]).text}`;
  }).join(", ");
}

/** A link to another suite or to other tasks changes those alone, and keeps the filters. */
function keepFilters(view, values) {
  for (const link of document.querySelectorAll("a[data-suite], a[data-tasks]")) {
    const suite = named(BOARD.suites, link.dataset.suite);
    const protocol = named(BOARD.protocols, BOARD.rankedProtocol);
    const tasks = tasksOf(suite ?? { tasks: link.dataset.tasks.split(" ") });
    link.href = `index.html?${viewQuery({ ...view, protocol, suite, tasks }, values)}#ranking-title`;
  }
}

/** What the downloads hold, with a way to compare two ticked models and to untick them. */
function tickedNote(view, values, untick) {
  if (!view.models.length) return ["Tick models to download only those."];
  const [a, b] = view.models.map((model) => model.name);
  const pair = view.models.length === 2 && el("a", { class: "button", href: `compare.html?${viewQuery(view, { ...values, a, b })}` }, "Compare the two");
  const button = el("button", { type: "button" }, "Untick all");
  button.onclick = untick;
  return [`Downloads hold only the ${view.models.length} ticked. `, pair || "", " ", button];
}

/** Scrolls the table sideways until the column that it is sorted by is in view. */
function showSortedColumn() {
  const head = $("#table th.score[aria-sort]");
  const table = $("#table");
  if (head) table.scrollLeft += Math.max(0, head.getBoundingClientRect().right - table.getBoundingClientRect().right);
}

function start() {
  let ranking, rankedFor, shown, redraw, plotWidth, change, expanded = !!history.state?.expanded;

  function notices(view, { language }) {
    const found = viewNotices(view);
    const empty = view.tasks.filter((task) => !hasResults(view.protocol, task));
    if (empty.length) {
      const button = empty.length < view.tasks.length && el("button", { type: "button" }, "Rank on the others");
      if (button) button.onclick = () => change({ suite: undefined, tasks: view.tasks.filter((task) => !empty.includes(task)) });
      found.push([`No results yet on ${listText(empty)} under ${view.protocol.name}, so no model has all the chosen tasks and none is ranked. `, button]);
    } else if (ranking.ranked.some((row) => !row.interval)) {
      found.push(["A chosen task has fewer than five test speakers under this protocol, too few for an interval or a test. Models are listed by score, and none is shown to beat another."]);
    }
    if (isOneLanguage(language) && !view.tasks.some((task) => task.languages.includes(language))) {
      const name = languageName(language);
      found.push([`These models were pretrained on ${name}, but no ${name} speech is tested in this view. It does not say which is best for ${name}.`]);
    }
    if (view.tasks.length > empty.length && !shown.length) found.push(["No model matches the search and the filters."]);
    return found;
  }

  function draw(view, values) {
    const filters = filtersOf(values);
    const key = String(viewQuery({ ...view, models: [] }, filters));
    if (key !== rankedFor) {
      ranking = rank(view, filters);
      rankedFor = key;
    }
    const words = values.q.toLowerCase().split(/\s+/);
    const matching = ranking.rows.filter(({ model }) => words.every((word) => `${model.name} ${model.authors}`.toLowerCase().includes(word)));
    shown = sorted(ranking, matching, values.sort);

    const counts = [`${ranking.ranked.length} ranked on ${view.tasks.length > 4 ? `${view.tasks.length} tasks` : listText(view.tasks) || "no task"}, protocol ${view.protocol.name}`];
    if (filterText(values)) counts.push(filterText(values));
    if (values.q) counts.push(`Search: ${values.q}`);
    if (ranking.filteredOut) counts.push(`${ranking.filteredOut} filtered out`);
    if (matching.length < ranking.rows.length) counts.push(`${matching.length} found`);
    $("#count").textContent = counts.join(" · ");
    showNotices(notices(view, values));
    $("#table").replaceChildren(rankingTable(ranking, expanded ? shown : shown.slice(0, FIRST_ROWS), values.sort, view.models));
    $("#ticked").replaceChildren(...tickedNote(view, values, () => change({ models: [] })));
    for (const notice of document.querySelectorAll("[data-backlog]")) {
      notice.hidden = view.protocol.name !== BOARD.rankedProtocol || !sameTasks(view.tasks, tasksOf(named(BOARD.suites, notice.dataset.backlog)));
    }
    keepFilters(view, values);
    showSortedColumn();
    const tested = $("[name=tested]");
    const fits = (code) => code && sameTasks(view.tasks, tasksIn(code, view.protocol));
    if (!fits(tested.value)) tested.value = "";
    tested.onchange = () => change({ suite: undefined, tasks: tested.value ? tasksIn(tested.value, view.protocol) : readView(new URLSearchParams()).tasks });
    // Set now and not on a click, so that opening one in a new tab gives this view too.
    const about = { filters: filterText(values), link: downloadLink(view, values) };
    const downloaded = view.models.length ? sorted(ranking, ranking.rows.filter((row) => view.models.includes(row.model)), values.sort) : shown;
    for (const link of document.querySelectorAll(".actions [download]")) {
      URL.revokeObjectURL(link.href);
      const content = DOWNLOADS[link.download.split(".")[1]]({ ...ranking, ...view }, downloaded, about);
      link.href = URL.createObjectURL(new Blob([content], { type: "text/plain;charset=utf-8" }));
    }
    $("#more").hidden = expanded || shown.length <= FIRST_ROWS;
    $("#more").textContent = `Show all ${shown.length} models`;
    $("#link").href = `?${viewQuery(view, values)}`;
    $("#link").textContent = "Copy link";

    const plotted = matching.filter((row) => row.ranks);
    $("#grid").replaceChildren(...grid(plotted, (a, b) => `compare.html?${viewQuery(view, { ...values, a, b })}`));
    redraw = () => {
      plotWidth = $("#plot").clientWidth;
      $("#plot").replaceChildren(...scatter(plotted, values.x || "parameters", plotWidth));
    };
    redraw();
  }

  $("[name=language]").append(el("optgroup", { label: "Includes" }, languageOptions(BOARD.models)));
  $("[name=tested]").append(...languageOptions(BOARD.tasks));
  const drawTransfer = () => $("#transfer")?.replaceChildren(...transferPlot($("#transfer").dataset, $("#transfer").clientWidth));
  drawTransfer();
  $("#view").append(el("input", { type: "hidden", name: "sort" }));
  change = connect(["q", ...Object.keys(FILTERS), "x", "sort"], draw);

  addEventListener("resize", () => {
    if ($("#plot").clientWidth === plotWidth) return;
    redraw();
    drawTransfer();
  });
  // A link to one view opens on it, below the overview. Going back or reloading keeps the reader's place.
  const arriving = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (arriving && location.search && !location.hash && $("#overview")) $("#ranking-title").scrollIntoView();
  $("#table").onclick = ({ target: { dataset } }) => {
    if (!dataset.sort) return;
    change({}, { sort: dataset.sort === "rank" ? "" : dataset.sort });
    [...$("#table").querySelectorAll("button")].find((button) => button.dataset.key === dataset.key).focus();
  };
  $("#table").onchange = ({ target: { value, checked } }) => {
    const before = readView(new URLSearchParams(location.search)).models;
    change({ models: BOARD.models.filter((model) => (model.name === value ? checked : before.includes(model))) });
    [...$("#table").querySelectorAll("input")].find((box) => box.value === value).focus();
  };
  $("#more").onclick = () => {
    expanded = true;
    history.replaceState({ ...history.state, expanded }, "");
    change({});
    $(`#table tbody tr:nth-child(${FIRST_ROWS + 1}) a`).focus();
  };
  $("#link").onclick = async (event) => {
    event.preventDefault();
    change({});
    const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
    $("#link").textContent = copied ? "Copied" : "Now in the address bar";
  };
}

if (BOARD.models.length) start();
