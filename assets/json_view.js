// Folds JSON that the server has indented. It is never parsed here, so no number loses a digit.
import { createElement as h, useMemo, useState } from "react";

const LINES_OPEN_AT_FIRST = 60;
const VALUE_CHARACTERS = 400;
const KEY = /^"(?:[^"\\]|\\.)*": /;

/** One entry a line. A line that opens an object or array knows its size and where it ends. */
function readLines(source) {
  const lines = [];
  const open = [];
  for (const raw of source.split("\n")) {
    const text = raw.trimStart();
    const key = KEY.exec(text.slice(0, 2000))?.[0] ?? "";
    const line = { depth: (raw.length - text.length) / 2, key, value: text.slice(key.length) };
    if (/^[}\]]/.test(text)) open.pop().end = lines.length;
    else if (open.length) open.at(-1).size++;
    if (line.value === "{" || line.value === "[") open.push(Object.assign(line, { size: 0 }));
    lines.push(line);
  }
  // JSON that the server cut short leaves containers open.
  for (const line of open) line.end = lines.length;
  return lines;
}

/** The deepest level that still fits in a screenful. */
function firstDepth(lines) {
  const perDepth = [];
  for (const { depth } of lines) perDepth[depth] = (perDepth[depth] ?? 0) + 1;
  let total = 0;
  const tooDeep = perDepth.findIndex((count) => (total += count) > LINES_OPEN_AT_FIRST);
  return tooDeep < 0 ? Infinity : Math.max(tooDeep - 1, 1);
}

function Value({ text }) {
  const [isOpen, setOpen] = useState(false);
  const className = text[0] === '"' ? "json-string" : /^[\w-]/.test(text) ? "json-literal" : null;
  if (isOpen || text.length <= VALUE_CHARACTERS) return h("span", { className }, text);
  return [
    h("span", { key: "start", className }, text.slice(0, VALUE_CHARACTERS), "… "),
    h("button", { key: "rest", type: "button", className: "link", onClick: () => setOpen(true) }, "Show all"),
  ];
}

function Lines({ source }) {
  const lines = useMemo(() => readLines(source), [source]);
  const foldedFrom = useMemo(() => firstDepth(lines), [lines]);
  const [toggled, setToggled] = useState({});
  const rows = [];
  for (let next = 0; next < lines.length; next++) {
    const index = next;
    const { depth, key, value, size, end } = lines[index];
    const isFolded = end !== undefined && (toggled[index] ?? depth >= foldedFrom);
    const fold = end !== undefined && {
      type: "button",
      className: "json-fold",
      "aria-expanded": !isFolded,
      "aria-label": key.slice(0, -2) || (value === "[" ? "Array" : "Object"),
      onClick: () => setToggled({ ...toggled, [index]: !isFolded }),
    };
    const summary = `${size} ${value === "[" ? "item" : "key"}${size === 1 ? "" : "s"}`;
    rows.push(
      h(
        "div",
        { key: index, className: "json-line", style: { "--depth": depth } },
        fold && h("button", fold),
        h("span", { className: "json-key" }, key),
        h(Value, { text: value }),
        isFolded && h("span", { className: "json-summary", onClick: fold.onClick }, summary),
        isFolded && lines[end]?.value,
      ),
    );
    if (isFolded) next = end;
  }
  return h("div", { className: "json" }, rows);
}

export function JsonView({ source }) {
  // Another value starts with its own folds.
  return h(Lines, { key: source, source });
}
