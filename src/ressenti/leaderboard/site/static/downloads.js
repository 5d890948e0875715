// The view on screen as CSV, JSON or LaTeX, as leaderboard/downloads.py writes it. Names arrive already escaped.
"use strict";

const figuresOf = (cell) => (cell ? [cell.score, ...(cell.interval ?? [null, null])] : [null, null, null]);

const DOWNLOADS = {
  csv({ protocol, tasks }, rows) {
    const head = ["model", "protocol", "best_rank", "worst_rank", "suite", "suite_low", "suite_high"];
    head.push(...tasks.flatMap((task) => [task.metric, "low", "high"].map((end) => `${task.csv}_${end}`)));
    head.push("parameters", "contamination", "origin", "synthetic", "unranked");
    const synthetic = Number(tasks.some((task) => task.synthetic));
    const lines = rows.map((row) => [
      ...[row.model.csv, protocol.csv, ...(row.ranks ?? ["", ""])],
      ...[suiteCell(row), ...row.entries].flatMap(figuresOf).map((value) => (value === null ? "" : fixed(value, 6))),
      ...[row.model.parameters, row.contamination, row.origin, synthetic, row.csvUnranked],
    ]);
    const quoted = (cell) => (/[",]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    return [head, ...lines].map((cells) => `${cells.map(quoted).join(",")}\n`).join("");
  },

  json({ protocol, tasks }, rows) {
    const models = rows.map((row) => ({
      model: row.model.name,
      ranks: row.ranks,
      score: row.suite?.value ?? null,
      interval: row.interval,
      unranked: row.unranked,
      origin: row.origin,
      parameters: row.model.parameters,
      tasks: Object.fromEntries(
        row.entries.flatMap((e, index) => (e ? [[tasks[index].name, { score: e.score, interval: e.interval, contamination: e.contamination }]] : [])),
      ),
    }));
    const described = tasks.map((task) => ({ name: task.name, metric: task.metric, synthetic: task.synthetic, private: task.private }));
    return `${JSON.stringify({ format: BOARD.format, protocol: protocol.name, tasks: described, models }, null, 2)}\n`;
  },

  tex({ protocol, tasks }, rows) {
    const cell = (metric, entry) => {
      if (!entry) return "--";
      const dagger = { seen: "\\textsuperscript{\\dag}", unknown: "\\textsuperscript{\\ddag}" }[entry.contamination] ?? "";
      const ends = entry.interval ? ` {\\scriptsize$[${spanText(metric, entry.interval).replace(" to ", ", ")}]$}` : "";
      return `$${scoreText(metric, entry.score)}$${dagger}${ends}`;
    };
    const line = (cells) => `${cells.join(" & ")} \\\\`;
    const head = tasks.map((task) => `${task.latex} (${BOARD.metrics[task.metric].replace("%", "\\%")}${task.synthetic ? ", synthetic" : ""})`);
    return [
      "% \\usepackage{booktabs}",
      "\\begin{table*}",
      "\\centering",
      `\\caption{Ressenti, protocol ${protocol.latex}. ${BOARD.caption}}`,
      "\\smallskip\\footnotesize\\setlength{\\tabcolsep}{3pt}",
      `\\begin{tabular}{@{}lll${"l".repeat(tasks.length)}@{}}`,
      "\\toprule",
      line(["Rank", "Model", "Suite", ...head]),
      "\\midrule",
      ...rows.map((row) =>
        line([
          rankText(row.ranks).replace("–", "--") || "--",
          row.model.latex,
          cell("uar", suiteCell(row)),
          ...row.entries.map((entry, index) => cell(tasks[index].metric, entry)),
        ]),
      ),
      "\\bottomrule",
      "\\end{tabular}",
      "\\end{table*}\n",
    ].join("\n");
  },
};
