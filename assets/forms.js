// Forms that do more than Reflex's own. pages/components/widgets.py wraps each for Python.
import { createElement as h, useEffect, useRef, useState } from "react";

/** A name that ends in [] gives a list. */
function valuesOf(form) {
  const values = {};
  for (const [name, sent] of new FormData(form)) {
    const value = sent.replaceAll("\r\n", "\n");
    if (name.endsWith("[]")) (values[name.slice(0, -2)] ??= []).push(value);
    else values[name] = value;
  }
  return values;
}

/** Tells the page which of its buttons was pressed, by that button's value. */
export function ActionForm({ onAction, className, children }) {
  const onSubmit = (event) => {
    event.preventDefault();
    onAction(event.nativeEvent.submitter?.value ?? "", valuesOf(event.currentTarget));
  };
  return h("form", { onSubmit, className }, children);
}

const IMPORTING = "Importing…";
const UNSENT = "The file could not be sent. If it has changed since you chose it, choose it again.";

/**
 * Keeps a file in the browser and posts it with the form's values: to `action`/preview when the
 * file or a control marked data-checked changes, and to `action` on submit.
 */
export function FileForm({ action, maxBytes, accept, onPreview, onDone, onRefusal, children }) {
  const form = useRef(null);
  const request = useRef(null);
  // The file whose columns are on screen.
  const mapped = useRef(null);
  const [file, setFile] = useState(null);
  const [work, setWork] = useState("");
  useEffect(() => () => request.current?.abort(), []);

  async function post(address, sent, doing, onAnswer) {
    request.current?.abort();
    const { signal } = (request.current = new AbortController());
    const isNew = sent !== mapped.current;
    const plan = Object.entries(valuesOf(form.current)).filter(
      ([name, value]) => value !== "" && !(isNew && name === "targets"),
    );
    const body = new FormData();
    body.set("plan", JSON.stringify(Object.fromEntries(plan)));
    body.set("file", sent);
    setWork(doing);
    try {
      if (sent.size > maxBytes) onRefusal(`The file is over ${maxBytes / 2 ** 20} MiB. Import it in parts.`, isNew);
      else {
        const answer = await fetch(address, { method: "POST", body, signal });
        const text = await answer.text();
        if (answer.ok) {
          mapped.current = sent;
          onAnswer(text, isNew);
        } else onRefusal(String(JSON.parse(text).detail), isNew);
      }
    } catch {
      if (signal.aborted) return;
      onRefusal(UNSENT, isNew);
    }
    setWork("");
  }

  const preview = (sent) => post(`${action}/preview`, sent, "Checking the rows…", onPreview);
  const choose = ({ target }) => {
    const [chosen] = target.files;
    // Otherwise choosing the same file again, once it is corrected, would go unnoticed.
    target.value = "";
    if (!chosen) return;
    setFile(chosen);
    preview(chosen);
  };
  const onChange = ({ target }) => file && "checked" in target.dataset && preview(file);
  const onSubmit = (event) => {
    event.preventDefault();
    if (file && !work) post(action, file, IMPORTING, (text) => onDone(text));
  };
  return h(
    "form",
    { ref: form, onChange, onSubmit, "aria-busy": Boolean(work), inert: work === IMPORTING, className: "file-form" },
    h(
      "label",
      { className: "dropzone", "data-filled": Boolean(file) },
      h("input", { type: "file", accept, "aria-label": "File", onChange: choose }),
      h("strong", { className: "truncate" }, file ? file.name : "Drop a file here, or choose one"),
      h("span", { role: "status" }, work || (file ? "Choose another" : "CSV, TSV, XLSX, JSON or JSONL")),
    ),
    children,
  );
}
