// The front page.
"use strict";

const FIRST_ROWS = 50;

function addLanguages(select) {
  const names = new Intl.DisplayNames("en", { type: "language" });
  const codes = new Set(BOARD.models.flatMap((model) => model.languages).filter((code) => !["multilingual", "none", "zxx"].includes(code)));
  const options = [...codes].map((code) => new Option(/^[a-z]{2,3}$/.test(code) ? names.of(code) : code, code));
  select.append(el("optgroup", { label: "Includes" }, options.sort((a, b) => a.text.localeCompare(b.text))));
}

function start() {
  let ranking, rankedFor, shown, redraw, plotWidth, change, expanded = false;

  function notices(view) {
    const found = viewNotices(view), empty = view.tasks.filter((task) => !hasResults(view.protocol, task));
    if (empty.length) {
      const button = empty.length < view.tasks.length && el("button", { type: "button" }, "Rank on the others");
      if (button) button.onclick = () => change({ suite: undefined, tasks: view.tasks.filter((task) => !empty.includes(task)) });
      found.push([`No results yet on ${listText(empty)} under ${view.protocol.name}, so no model has all the chosen tasks and none is ranked. `, button]);
    } else if (ranking.ranked.some((row) => !row.interval)) {
      found.push(["A chosen task has fewer than five test speakers under this protocol, too few for an interval or a test. Models are listed by score, and none is shown to beat another."]);
    }
    if (view.tasks.length > empty.length && !shown.length) found.push(["No model matches the search and the filters."]);
    return found;
  }

  function draw(view, values) {
    const filters = Object.fromEntries(Object.keys(FILTERS).map((name) => [name, values[name]]).filter(([, value]) => value));
    const key = String(viewQuery(view, filters));
    if (key !== rankedFor) [ranking, rankedFor] = [rank(view, filters), key];
    const words = values.q.toLowerCase().split(/\s+/);
    const matching = ranking.rows.filter(({ model }) => words.every((word) => `${model.name} ${model.authors}`.toLowerCase().includes(word)));
    shown = sorted(ranking, matching, values.sort);

    const counts = [`${ranking.ranked.length} ranked on ${view.tasks.length > 4 ? `${view.tasks.length} tasks` : listText(view.tasks) || "no task"}, protocol ${view.protocol.name}`];
    if (ranking.filteredOut) counts.push(`${ranking.filteredOut} filtered out`);
    if (matching.length < ranking.rows.length) counts.push(`${matching.length} found`);
    $("#count").textContent = counts.join(" · ");
    showNotices(notices(view));
    $("#table").replaceChildren(rankingTable(ranking, expanded ? shown : shown.slice(0, FIRST_ROWS), values.sort));
    $("#more").hidden = expanded || shown.length <= FIRST_ROWS;
    $("#more").textContent = `Show all ${shown.length} models`;
    $("#link").href = `?${viewQuery(view, values)}`;
    $("#link").textContent = "Copy link";

    const plotted = matching.filter((row) => row.ranks);
    $("#grid").replaceChildren(...grid(ranking, plotted));
    redraw = () => $("#plot").replaceChildren(...scatter(plotted, values.x || "parameters", (plotWidth = $("#plot").clientWidth)));
    redraw();
  }

  addLanguages($("[name=language]"));
  $("#view").append(el("input", { type: "hidden", name: "sort" }));
  change = connect(["q", ...Object.keys(FILTERS), "x", "sort"], draw);

  // On a phone the controls would fill the first screen, so they start folded.
  const narrow = matchMedia("(max-width: 40rem)");
  (narrow.onchange = () => ($("details").open = !narrow.matches))();
  addEventListener("resize", () => $("#plot").clientWidth !== plotWidth && redraw());
  $("#table").onclick = ({ target: { dataset } }) => {
    if (!dataset.sort) return;
    change({}, { sort: dataset.sort === "rank" ? "" : dataset.sort });
    [...$("#table").querySelectorAll("button")].find((button) => button.dataset.key === dataset.key).focus();
  };
  $("#more").onclick = () => {
    expanded = true;
    change({});
    $(`#table tbody tr:nth-child(${FIRST_ROWS + 1}) a`).focus();
  };
  $("#link").onclick = async (event) => {
    event.preventDefault();
    change({});
    const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
    $("#link").textContent = copied ? "Copied" : "Now in the address bar";
  };
  for (const link of document.querySelectorAll(".actions [download]")) {
    link.onclick = () => {
      URL.revokeObjectURL(link.href);
      link.href = URL.createObjectURL(new Blob([DOWNLOADS[link.download.split(".")[1]](ranking, shown)]));
    };
  }
}

if (BOARD.models.length) start();
