// Tells the server that this tab has gone, so that its kernel ends and its place is free.
{
  const { baseUrl, kernel } = document.currentScript.dataset;

  // The server accepts the request to end a kernel only with this cookie.
  const secret = () => document.cookie.match(/\b_xsrf=([^;]*)/)?.[1];
  if (!secret()) {
    const bytes = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0"));
    document.cookie = `_xsrf=${bytes.join("")}; path=${baseUrl}; SameSite=Strict`;
  }

  // Voila does the same, but only once it has loaded, and only on the first event, which iPads never fire.
  const leave = () => navigator.sendBeacon(`${baseUrl}voila/api/shutdown/${kernel}`, new URLSearchParams({ _xsrf: secret() }));
  addEventListener("beforeunload", leave);
  addEventListener("pagehide", leave);
  // A page that the Back button brings out of the browser's memory has lost its kernel.
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  // A tab that is closed while it loads may fire neither event. The server sees this socket close.
  window.qvizLoading = new WebSocket(`${location.origin.replace("http", "ws")}${baseUrl}loading/${kernel}`);
}
