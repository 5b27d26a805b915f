// Runs before the page connects, so that charts can be cut at the viewer's hours and midnights.
localStorage.setItem("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
