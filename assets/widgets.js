// The few parts that need the browser itself: its clock, clipboard, layout and location.
// pages/components/widgets.py wraps each for Python.
import { createElement as h, useEffect, useLayoutEffect, useRef, useState } from "react";
import { useLocation, useNavigationType } from "react-router";

/** The router scrolls to the top on any new URL. A filter or a tick must leave the reader in place. */
function useKeptScroll() {
  const { key, pathname, search, hash } = useLocation();
  const isBack = useNavigationType() === "POP";
  const query = new URLSearchParams(search);
  const rowsShown = [pathname, query.get("page"), query.get("cursor")].join(" ");
  const previous = useRef(null);
  useLayoutEffect(() => {
    const top = window.scrollY;
    const stays = previous.current === rowsShown && !hash && !isBack;
    // A microtask runs after the router's own effect, and before anything is painted.
    if (stays) queueMicrotask(() => window.scrollTo({ top }));
    previous.current = rowsShown;
  }, [key]);
}

/** Shows a page only once the server's state is for this URL. Later refinements keep it in place. */
export function WhenLoaded({ loadedUrl, placeholder, children }) {
  const { pathname, search, hash } = useLocation();
  useKeptScroll();
  const [shownPath, setShownPath] = useState(null);
  const isCurrent = loadedUrl === pathname + search;
  if (isCurrent && shownPath !== pathname) setShownPath(pathname);
  // The router looked for the fragment's target before it was drawn.
  useEffect(() => {
    if (isCurrent) document.getElementById(hash.slice(1))?.scrollIntoView();
  }, [isCurrent]);
  if (shownPath !== pathname || !loadedUrl) return placeholder;
  return h("div", { className: "page", "aria-busy": !isCurrent }, children);
}

const DAY = { month: "short", day: "numeric" };
const MINUTE = { ...DAY, hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const SECOND = { ...MINUTE, second: "2-digit" };
const formats = (options) => ({
  thisYear: new Intl.DateTimeFormat(undefined, options),
  otherYear: new Intl.DateTimeFormat(undefined, { ...options, year: "numeric" }),
});
const TIME_FORMATS = { day: formats(DAY), minute: formats(MINUTE), second: formats(SECOND) };
const FULL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });

export function LocalTime({ moment, precision = "minute" }) {
  if (!moment) return null;
  const date = new Date(moment);
  const year = date.getFullYear() === new Date().getFullYear() ? "thisYear" : "otherYear";
  const text = TIME_FORMATS[precision][year].format(date);
  return h("time", { dateTime: moment, title: FULL_TIME.format(date) }, text);
}

function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A server reached over plain HTTP on a private network gets no navigator.clipboard.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}

export function CopyButton({ text, label }) {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    const timer = isCopied && setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [isCopied]);
  const onClick = async () => {
    await copy(text);
    setCopied(true);
  };
  const props = { type: "button", className: "button small copy", "aria-live": "polite", onClick };
  return h("button", props, isCopied ? "Copied" : label);
}

export function Clipped({ lines, children }) {
  const box = useRef(null);
  const [isOpen, setOpen] = useState(false);
  const [overflows, setOverflows] = useState(false);
  useLayoutEffect(() => {
    const content = box.current.firstChild;
    const measure = () => {
      const limit = lines * parseFloat(getComputedStyle(content).lineHeight);
      // The button takes a line itself, so hiding just one would gain nothing.
      setOverflows(content.offsetHeight > limit * (1 + 1.5 / lines));
    };
    const observer = new ResizeObserver(measure);
    observer.observe(content);
    measure();
    return () => observer.disconnect();
  }, [lines]);
  const isClipped = overflows && !isOpen;
  const toggle = { type: "button", "aria-expanded": isOpen, onClick: () => setOpen(!isOpen) };
  return h(
    "div",
    { className: "clipped" },
    h("div", { ref: box, "data-clipped": isClipped, style: { "--lines": lines } }, h("div", null, children)),
    overflows && h("button", { ...toggle, className: "link" }, isOpen ? "Show less" : "Show more"),
  );
}

/** A value that the user changes at once and the URL confirms later, or changes itself on Back. */
function useFollowing(current) {
  const [value, setValue] = useState(current);
  useEffect(() => setValue(current), [current]);
  return [value, setValue];
}

export function SearchBox({ name, label, current }) {
  const [value, setValue] = useFollowing(current);
  const onChange = ({ target }) => {
    setValue(target.value);
    if (current && !target.value) target.form.requestSubmit();
  };
  const labels = { "aria-label": label, placeholder: label };
  return h("input", { type: "search", className: "input", name, value, onChange, ...labels });
}

export function Checkbox({ label, isChecked, onToggle }) {
  const [checked, setChecked] = useFollowing(isChecked);
  const onChange = ({ target }) => {
    setChecked(target.checked);
    onToggle(target.checked);
  };
  return h("input", { type: "checkbox", "aria-label": label, checked, onChange });
}

export function Every({ seconds, onTick }) {
  useEffect(() => {
    const timer = setInterval(() => document.hidden || onTick(), seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds]);
  return null;
}

/** Ticks like Every, and tells whether what it holds is being read and so must not move. */
export function Followed({ seconds, isLive, onTick, children }) {
  const box = useRef(null);
  const isBeingRead = () =>
    box.current.matches(":hover, :has(:focus-visible)") ||
    box.current.getBoundingClientRect().top < 0 ||
    (!getSelection().isCollapsed && box.current.contains(getSelection().anchorNode));
  const ticks = isLive && h(Every, { seconds, onTick: () => onTick(isBeingRead()) });
  return h("div", { ref: box, className: "followed" }, children, ticks);
}
