// A card per segment or text. Whatever comes from a recogniser, a file or Whisper is set as text, never as markup.

const MOST_CLASSES = 8;
const MOST_CARDS = 500;

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${(tenths % 600 / 10).toFixed(1).padStart(4, "0")}`;
}

const percent = chance => chance >= 0.995 ? ">99%" : chance < 0.005 ? "<1%" : `${Math.round(100 * chance)}%`;
const number = value => Math.abs(value) < 1000 ? value.toPrecision(3) : value.toFixed(0);
const share = (value, [low, high]) => 100 * Math.min(1, Math.max(0, (value - low) / (high - low)));
const ends = (...texts) => element("p", "ends", ...texts.map(text => element("span", "", text)));

function mark(left, width) {
  const made = element("i", "");
  made.style.left = `${left}%`;
  if (width !== undefined) made.style.width = `${width}%`;
  return made;
}

function bars({ probabilities }) {
  const ranked = Object.entries(probabilities).sort((a, b) => b[1] - a[1]).slice(0, MOST_CLASSES);
  return [element("div", "bars", ...ranked.map(([name, chance]) => element("div", "",
    element("span", "", name), element("span", "track", mark(0, 100 * chance)), element("span", "", percent(chance)),
  )))];
}

function scale({ value, interval }, { span, coverage }) {
  const [low, high] = interval.map(end => share(end, span));
  return [
    element("span", "track scale", mark(low, high - low), mark(share(value, span))),
    ends(number(span[0]), `${percent(coverage)} interval: ${interval.map(number).join(" to ")}`, number(span[1])),
  ];
}

function curve({ trace: { value: values } }, about) {
  const span = [Math.min(...values, ...about.span), Math.max(...values, ...about.span)];
  const [svg, line] = ["svg", "polyline"].map(tag => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", `0 -2 ${Math.max(1, values.length - 1)} 104`);
  svg.setAttribute("preserveAspectRatio", "none");
  line.setAttribute("points", values.map((value, step) => `${step},${100 - share(value, span)}`).join(" "));
  svg.append(line);
  const course = `From ${number(values[0])} to ${number(values.at(-1))}`;
  return [svg, ends(course, `scale: ${span.map(number).join(" to ")}`)];
}

export class Answer {
  constructor(about, when, play) {
    this.about = about;
    this.card = document.getElementById("answer").content.firstElementChild.cloneNode(true);
    this.card.querySelector(".when span").textContent = when;
    Object.assign(this.card.querySelector(".play"), { hidden: !play, onclick: play });
    const list = document.getElementById("answers");
    list.prepend(this.card);
    list.children[MOST_CARDS]?.remove();
  }

  // Gives a short name for the timeline.
  judge(event) {
    const { kind, origin } = this.about, label = event.label ?? number(event.value);
    const textContent = kind === "categorical" || origin.target === "value" ? label : `${origin.target} ${label}`;
    Object.assign(this.card.querySelector("h2"), { className: "", textContent });
    const draw = { categorical: bars, value: scale, continuous: curve }[kind];
    this.card.querySelector(".figure").replaceChildren(...draw(event, this.about));
    return label;
  }

  quote(text, otherwise = "No words heard") {
    const className = text ? "words" : "words none";
    Object.assign(this.card.querySelector(".words"), { className, textContent: text || otherwise });
  }
}
