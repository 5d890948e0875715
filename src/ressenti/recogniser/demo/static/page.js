import { Answer, clock, element } from "./answers.js";
import { Recording, post } from "./recording.js";
import { drawTimeline } from "./timeline.js";

const RATE = 16000;
const MOST_BYTES = 200e6, MOST_SECONDS = 3600;  // a browser decodes a file whole, in memory
const $ = id => document.getElementById(id);
const about = await (await fetch("about")).json();
const language = () => $("language").value;
let shown, stopListening, playing, speakers;

const draw = () => drawTimeline($("timeline"), shown);
const say = text => { if ($("status").textContent !== text) $("status").textContent = text; };

async function reporting(work) {
  $("problem").hidden = true;
  try {
    await work();
  } catch (error) {
    Object.assign($("problem"), { hidden: false, textContent: error.message[0].toUpperCase() + error.message.slice(1) });
    say("Stopped.");
  }
}

function player(samples, rate) {
  return () => {
    speakers ??= new AudioContext();
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate });
    buffer.copyToChannel(samples, 0);
    playing?.stop();
    playing = new AudioBufferSourceNode(speakers, { buffer });
    playing.connect(speakers.destination);
    playing.start();
  };
}

async function follow(recording, events) {
  const { name, rate, segments } = shown = recording;
  let answer;
  for await (const event of events) {
    if (event.event === "segment") {
      const [first, stop] = [event.start - 0.15, event.end + 0.15].map(time => Math.round(time * rate));
      const when = `${name}, ${clock(event.start)} to ${clock(event.end)}${event.speech ? "" : ": no speech found"}`;
      answer = new Answer(about, when, player(recording.slice(first, stop), rate));
      if (about.whisper) answer.quote("", "Transcribing…");
      segments.push(event);
    } else if (event.event === "emotion") segments.at(-1).label = answer.judge(event);
    else if (event.event === "transcript") answer.quote(event.text);
    else if (recording.live) say(event.speaking ? "Hearing speech…" : "Listening.");
    else if (recording !== shown) return;  // the user has gone on to something else
    draw();
  }
  if (recording === shown) say(`${name}: ${["no speech found", "1 segment"][segments.length] ?? `${segments.length} segments`}.`);
  draw();
}

async function listen() {
  if (!navigator.mediaDevices) throw new Error("Browsers give the microphone only to localhost and https pages.");
  // These filters would change the very things that a recogniser listens to.
  const audio = { channelCount: 1, echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  $("microphone").disabled = true;
  const media = await navigator.mediaDevices.getUserMedia({ audio }).catch(error => {
    throw new Error(`The microphone cannot be used (${error.message}). Allow it for this page, or drop a file.`);
  }).finally(() => { $("microphone").disabled = false; });
  const context = new AudioContext(), recording = new Recording("Microphone", context.sampleRate, true);
  const toggle = on => {
    document.body.classList.toggle("listening", on);
    $("microphone").textContent = on ? "Stop listening" : "Start listening";
  };
  const stop = stopListening = () => {
    if (recording.ended) return;
    stopListening = null;
    for (const track of media.getTracks()) track.stop();
    context.close();
    recording.end();
    toggle(false);
  };
  media.getTracks()[0].onended = stop;
  toggle(true);
  try {
    await context.audioWorklet.addModule("capture.js");
    if (recording.ended) return;
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
    capture.port.onmessage = ({ data }) => { recording.add(data); draw(); };
    context.createMediaStreamSource(media).connect(capture);
    await follow(recording, recording.stream(language));
  } finally {
    stop();
  }
}

function duration(file) {
  const probe = Object.assign(new Audio(), { preload: "metadata", src: URL.createObjectURL(file) });
  return new Promise(resolve => { probe.onloadedmetadata = probe.onerror = () => resolve(probe.duration); })
    .finally(() => URL.revokeObjectURL(probe.src));
}

async function open(file) {
  say(`Listening to ${file.name}…`);
  const seconds = await duration(file);
  if (file.size > MOST_BYTES || (Number.isFinite(seconds) && seconds > MOST_SECONDS)) {
    throw new Error(`The file ${file.name} is over this page's limits, 200 MB and an hour. Give it to \`ressenti predict\`.`);
  }
  const decoded = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer()).catch(() => {
    throw new Error(`This browser cannot read ${file.name} as audio. Try WAV, FLAC, MP3 or Ogg.`);
  });
  const mono = new Float32Array(decoded.length), channels = decoded.numberOfChannels;
  for (let channel = 0; channel < channels; channel++) {
    decoded.getChannelData(channel).forEach((sample, at) => { mono[at] += sample / channels; });
  }
  const recording = new Recording(file.name, RATE, false), whole = mono.length <= about.longest * RATE;
  recording.add(mono);
  recording.end();
  await follow(recording, whole ? post("clip", { language: language() }, mono) : recording.stream(language));
  return recording === shown;
}

function openAll(files) {
  stopListening?.();
  return reporting(async () => { for (const file of files) if (!await open(file)) break; });
}

function describe() {
  const { kind, classes, origin, encoder, text_encoder, whisper, checks: { speech: check } } = about;
  const listed = new Intl.ListFormat("en-GB", { type: "disjunction" }), what = origin.target === "value" ? "a rating" : origin.target;
  $("lead").textContent = {
    categorical: classes.length > 12 ? `This recogniser chooses among ${classes.length} classes.` : `This recogniser hears ${listed.format(classes)}.`,
    value: `This recogniser gives ${what} for each sentence.`,
    continuous: `This recogniser follows ${what} through each sentence.`,
  }[kind];
  const score = check.metric === "uar" ? `${(100 * check.score).toFixed(1)}%` : check.score.toFixed(3);
  $("about").append(...[
    `Fitted with ${encoder}${text_encoder ? ` and ${text_encoder}` : ""} on ${origin.task}${origin.synthetic ? ", which is synthetic" : ""}.`
      + ` On that corpus's held-out speakers, its ${check.metric.toUpperCase()} from speech is ${score}.`
      + " Expect less, and too much confidence, on other speech. It tells how a voice sounds, not what a person feels.",
    origin.credit && `Corpus: ${origin.credit} (${origin.licence}).`,
    whisper && `Transcripts by ${whisper}, run by this server.`,
  ].filter(Boolean).map(text => element("p", "", text)));

  const names = new Intl.DisplayNames("en", { type: "language" });
  const options = about.languages.map(code => new Option(names.of(code), code, false, code === about.language));
  $("language").append(...options.sort((a, b) => a.text.localeCompare(b.text)));
  $("spoken").hidden = options.length < 2;
  $("typing").hidden = !text_encoder;
}

$("microphone").onclick = () => stopListening ? stopListening() : reporting(listen);
$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => { openAll([...target.files]); target.value = ""; };
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, event => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop") openAll([...event.dataTransfer.files]);
  });
}
$("typing").onsubmit = event => {
  event.preventDefault();
  const text = $("text").value;
  reporting(async () => {
    for await (const judgement of post("text", {}, text)) {
      const answer = new Answer(about, "Typed");
      answer.judge(judgement);
      answer.quote(text);
    }
    if ($("text").value === text) $("text").value = "";
  });
};
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
describe();
draw();
$("microphone").disabled = $("choose").disabled = false;
