// One microphone session or one file: its samples on their way to the server, and the answers on their way back.

const BLOCK = 4;  // the most seconds sent at a time
const KEPT = 30;  // seconds kept behind what the server has, which is more than a segment lasts
export const LEVELS = 40;  // per second

export async function* post(route, query, body) {
  const gone = () => { throw new Error("The server does not answer. Is `ressenti demo` still running?"); };
  const headers = { "Content-Type": "application/octet-stream" };
  const response = await fetch(`${route}?${new URLSearchParams(query)}`, { method: "POST", headers, body }).catch(gone);
  if (!response.ok) throw new Error((await response.json()).error);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read().catch(gone)).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const event of lines.map(line => JSON.parse(line))) {
      if (event.event === "error") throw new Error(event.error);
      yield event;
    }
  }
}

export class Recording {
  blocks = [];  // [first sample, samples]
  levels = [];
  segments = [];
  length = 0;
  sent = 0;
  ended = false;
  wake = () => {};

  constructor(name, rate, live) {
    Object.assign(this, { name, rate, live });
  }

  add(samples) {
    this.blocks.push([this.length, samples]);
    for (const sample of samples) {
      const at = Math.floor(this.length++ * LEVELS / this.rate);
      this.levels[at] = Math.max(this.levels[at] ?? 0, Math.abs(sample));
    }
    this.wake();
  }

  end() {
    this.ended = true;
    this.wake();
  }

  slice(first, stop) {
    const found = new Float32Array(stop - first);
    for (const [at, samples] of this.blocks) {
      const from = Math.max(first, at), to = Math.min(stop, at + samples.length);
      if (from < to) found.set(samples.subarray(from - at, to - at), from - first);
    }
    return found;
  }

  // One request at a time: what is said while the server works goes with the next.
  async *stream(language) {
    const stream = Math.random().toString(36).slice(2);
    for (let last = false; !last;) {
      if (this.sent === this.length && !this.ended) await new Promise(resolve => { this.wake = resolve; });
      const stop = Math.min(this.length, this.sent + BLOCK * this.rate);
      last = this.ended && stop === this.length;
      const query = { stream, rate: this.rate, offset: this.sent, language: language(), ...(last && { last: 1 }) };
      yield* post("listen", query, this.slice(this.sent, stop));
      this.sent = stop;
      this.blocks = this.blocks.filter(([at, samples]) => at + samples.length > stop - KEPT * this.rate);
    }
  }
}
