// Keeps each dataset's frame as tall as its page, so that only the outer page scrolls.

/** @param {HTMLIFrameElement} frame */
function fitToContent(frame) {
  const page = frame.contentDocument?.documentElement;
  if (!page) return;
  const observer = new frame.contentWindow.ResizeObserver(() => {
    frame.style.height = `${Math.ceil(page.getBoundingClientRect().height)}px`;
  });
  observer.observe(page);
}

window.addEventListener("load", () => document.querySelectorAll("iframe").forEach(fitToContent));
