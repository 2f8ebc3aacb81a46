// Makes each dataset's frame behave as a part of this page, and opens it from the index.

/**
 * Keeps `#links` inside a frame. By default a frame resolves them against the outer page, and would load that page.
 * @param {Document} page
 */
function keepLinksInside(page) {
  const base = page.createElement("base");
  base.href = "about:srcdoc";
  page.head.prepend(base);
}

/**
 * Keeps a frame as tall as its page, so that only the outer page scrolls.
 * @param {HTMLIFrameElement} frame
 */
function fitToContent(frame) {
  const content = frame.contentDocument.documentElement;
  const observer = new frame.contentWindow.ResizeObserver(() => {
    frame.style.height = `${Math.ceil(content.getBoundingClientRect().height)}px`;
  });
  observer.observe(content);
}

addEventListener("load", () => {
  for (const frame of document.querySelectorAll("iframe")) {
    keepLinksInside(frame.contentDocument);
    fitToContent(frame);
  }
});

for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", () => {
    document.querySelector(link.hash).open = true;
  });
}
