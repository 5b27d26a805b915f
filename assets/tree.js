// A tree that draws only the rows in sight, so that thousands open at once.
// `rows` are in display order, each with an `id` and a `depth`.
import { createElement as h, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";

const ROW_HEIGHT = 30;
const SPARE_ROWS = 15;
const KEY_PAUSE_MS = 100;

function unfoldedRows(rows, folded) {
  const shown = [];
  let hiddenBelow = Infinity;
  rows.forEach((row, index) => {
    if (row.depth > hiddenBelow) return;
    const isParent = rows[index + 1]?.depth > row.depth;
    const isOpen = isParent ? !folded.has(row.id) : undefined;
    hiddenBelow = isOpen === false ? row.depth : Infinity;
    shown.push({ row, isOpen });
  });
  return shown;
}

export function Tree({ rows, selected, label, drawRow, onSelect }) {
  const scroller = useRef(null);
  const [folded, setFolded] = useState(new Set());
  const [firstInSight, setFirstInSight] = useState(0);
  // The highlight moves at once; the server confirms it with `selected`.
  const [current, setCurrent] = useState(selected);
  const asked = useRef([]);
  useEffect(() => {
    const answered = asked.current.indexOf(selected);
    asked.current = answered < 0 ? [] : asked.current.slice(answered + 1);
    // The answer to an earlier choice must not pull the highlight back; the Back button may.
    if (answered < 0) setCurrent(selected);
  }, [selected]);
  const shown = useMemo(() => unfoldedRows(rows, folded), [rows, folded]);
  const position = shown.findIndex(({ row }) => row.id === current);

  useLayoutEffect(() => {
    if (position < 0) return;
    const box = scroller.current;
    const top = position * ROW_HEIGHT;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + ROW_HEIGHT - box.clientHeight));
  }, [current]);

  const pending = useRef(null);
  useEffect(() => () => clearTimeout(pending.current), []);
  const select = (entry, byKey = true) => {
    if (!entry || entry.row.id === current) return;
    setCurrent(entry.row.id);
    // Rows passed over with a held key are not worth loading.
    clearTimeout(pending.current);
    const ask = () => {
      if (entry.row.id !== selected) asked.current.push(entry.row.id);
      onSelect(entry.row.id, byKey);
    };
    pending.current = setTimeout(ask, byKey ? KEY_PAUSE_MS : 0);
  };
  const toggle = ({ row }) => {
    const next = new Set(folded);
    if (!next.delete(row.id)) next.add(row.id);
    setFolded(next);
  };
  const onKeyDown = (event) => {
    const entry = shown[position] ?? shown[0];
    const parent = () => shown.findLast(({ row }, at) => at < position && row.depth < entry.row.depth);
    const act = {
      ArrowDown: () => select(shown[position + 1]),
      ArrowUp: () => select(shown[position - 1]),
      Home: () => select(shown[0]),
      End: () => select(shown.at(-1)),
      ArrowLeft: () => (entry.isOpen ? toggle(entry) : select(parent())),
      ArrowRight: () => (entry.isOpen ? select(shown[position + 1]) : entry.isOpen === false && toggle(entry)),
    }[event.key];
    if (!act || event.altKey || event.metaKey) return;
    event.preventDefault();
    act();
  };

  const start = Math.max(firstInSight - SPARE_ROWS, 0);
  const end = firstInSight + Math.ceil(window.innerHeight / ROW_HEIGHT) + SPARE_ROWS;
  const drawn = shown.slice(start, end).map((entry, offset) => {
    const { row, isOpen } = entry;
    const onFold = (event) => {
      event.stopPropagation();
      toggle(entry);
    };
    const item = {
      key: row.id,
      id: `tree-row-${start + offset}`,
      role: "treeitem",
      "aria-level": row.depth + 1,
      "aria-expanded": isOpen,
      "aria-selected": row.id === current,
      style: { top: (start + offset) * ROW_HEIGHT, height: ROW_HEIGHT, "--depth": row.depth },
      onClick: () => select(entry, false),
    };
    const handle = isOpen !== undefined && h("span", { className: "tree-fold", onClick: onFold });
    return h("div", item, handle, drawRow(row));
  });
  const tree = {
    ref: scroller,
    className: "tree",
    role: "tree",
    tabIndex: 0,
    "aria-label": label,
    "aria-activedescendant": start <= position && position < end ? `tree-row-${position}` : undefined,
    onKeyDown,
    onScroll: (event) => setFirstInSight(Math.floor(event.target.scrollTop / ROW_HEIGHT)),
  };
  return h("div", tree, h("div", { role: "none", style: { height: shown.length * ROW_HEIGHT } }, drawn));
}
