// Each model's suite score within corpora against its score across them.
"use strict";

function transferPlot(suites, room) {
  const protocol = named(BOARD.protocols, BOARD.rankedProtocol);
  const [within, across] = [suites.within, suites.across].map((name) => {
    const tasks = tasksOf(named(BOARD.suites, name));
    return BOARD.models.map((model) => rowOf(model, { protocol, tasks }));
  });
  const pairs = within.map((row, index) => [row, across[index]]).filter((pair) => pair.every((row) => row.suite && !row.unranked));
  if (!pairs.length) return [el("p", { class: "aside" }, "No model is ranked on both suites yet.")];

  const width = Math.max(room, 280);
  const height = Math.min(420, Math.max(320, width * 0.75));
  const bottom = height - 44;
  const [xs, ys] = [0, 1].map((side) => columnAxis(pairs.map((pair) => suiteCell(pair[side]))));
  const toX = (value) => 44 + ((value - xs[0]) / (xs[1] - xs[0])) * (width - 58);
  const toY = (value) => bottom - ((value - ys[0]) / (ys[1] - ys[0])) * (bottom - 26);
  const tenths = ([low, high]) => Array.from({ length: Math.round(10 * (high - low)) + 1 }, (_, step) => low + step / 10);
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const frame = [
    ...tenths(ys).flatMap((y) => [svg("path", { class: "rule", d: `M34 ${toY(y)}H${width}` }), text(27, toY(y) + 4, "end", fixed(100 * y, 0))]),
    ...tenths(xs).flatMap((x) => [svg("path", { class: "rule", d: `M${toX(x)} 26V${bottom + 5}` }), text(toX(x), bottom + 19, "middle", fixed(100 * x, 0))]),
    text(0, 12, "start", "On a corpus that the probe never saw"),
    text((width + 34) / 2, height - 4, "middle", "On new speakers of the probe’s own corpus"),
  ];
  const points = pairs.map(([row, other]) => ({ row, other, x: toX(row.suite.value), y: toY(other.suite.value) })).sort((a, b) => a.y - b.y);
  const marks = points.map(({ row, other, x, y }) =>
    svg(
      "a",
      { href: `models/${row.model.page}`, tabindex: -1 },
      svg("title", {}, `${row.model.name}: ${scoreText("uar", row.suite.value)} within, ${scoreText("uar", other.suite.value)} across`),
      points.length <= 60 && row.interval && other.interval &&
        svg("path", { class: "whisker thin", d: `M${toX(row.interval[0])} ${y}H${toX(row.interval[1])}M${x} ${toY(other.interval[0])}V${toY(other.interval[1])}` }),
      svg("circle", { class: row.contamination === "clean" ? "dot" : "dot hollow", cx: x, cy: y, r: 4.5 }),
    ),
  );
  const attributes = { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `The score on ${suites.across} against that on ${suites.within}` };
  return [
    svg("svg", attributes, frame, marks, labelPoints(points, points.slice(0, MOST_LABELS), width)),
    el("p", { class: "aside" }, `The suites ${suites.within} and ${suites.across}, with 95% intervals. Hollow: contamination unknown.`),
  ];
}
