// A classic script in <head>, so that a dark page never flashes white while its modules load.
document.documentElement.dataset.theme =
  localStorage.getItem("descentlab.theme") ??
  (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
