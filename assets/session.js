// The server closes the socket when a key is revoked or a session ends. Go to the login page then,
// instead of trying to reconnect for ever.
window.WebSocket = class extends window.WebSocket {
  constructor(...options) {
    super(...options);
    this.addEventListener("close", async () => {
      const answer = await fetch("/api/v1/auth/status").catch(() => null);
      if (answer?.ok && !(await answer.json()).authenticated) {
        location.assign(`/login?next=${encodeURIComponent(location.pathname + location.search)}`);
      }
    });
  }
};

window.logOut = async () => {
  await fetch("/api/v1/auth/session", { method: "DELETE" });
  location.assign("/login");
};
