// Every page's first script. It is ES5, so that a browser too old for the rest can run it.
// Popovers came last to Chrome and Firefox, of all that the pages need, and checkVisibility to Safari.
if (!("showPopover" in HTMLElement.prototype && "checkVisibility" in Element.prototype)) {
  document.write('<meta name="color-scheme" content="light dark">');
  document.write('<main style="max-width: 32em; margin: 15vh auto; font: 16px/1.5 sans-serif">');
  document.write("<h1>This browser is too old for Descent Lab</h1>");
  document.write("<p>Update it, or open this address in another browser. The pages need ");
  document.write("Chrome or Edge 114, Firefox 125, Safari 17.4, or a later version.</p>");
  document.write("<p>On an iPhone or iPad, every browser needs iOS 17.4 or later.</p></main>");
  // The rest of the page becomes hidden text, so none of its scripts runs or starts a job.
  document.write('<plaintext style="display: none">');
}
