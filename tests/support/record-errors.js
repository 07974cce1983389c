// Keeps every error where a test can read it, even after the page has gone.
{
  let leaving = false; // which breaks off the page's calls
  const record = (error) => {
    if (leaving) return;
    const errors = JSON.parse(sessionStorage.errors ?? "[]");
    sessionStorage.errors = JSON.stringify([...errors, `${location.pathname}: ${error}`]);
  };
  const describe = ({ message, filename, lineno, target }) =>
    message ? `${message} at ${filename}:${lineno}` : `no ${target.src ?? target.href}`;
  addEventListener("error", (event) => record(describe(event)), true);
  addEventListener("unhandledrejection", ({ reason }) => record(`${reason} at ${reason?.stack}`));
  addEventListener("securitypolicyviolation", (event) => record(`blocked ${event.blockedURI}`));
  addEventListener("beforeunload", () => {
    leaving = true;
  });
  console.error = (...parts) => record(parts.join(" "));
}
