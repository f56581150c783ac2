// Times a page from inside, so that driving the browser adds nothing. A page is drawn at the frame
// after its last change, once its script has ended and every chart and table has its picture.
(() => {
  const QUIET_MS = 400;
  const UNFINISHED = `
    [data-testid=stApp]:not([data-test-script-state=notRunning]), [data-testid=stSkeleton],
    [data-testid=stPlotlyChart]:not(:has(.main-svg)),
    [data-testid=stVegaLiteChart]:not(:has(.marks)), [data-testid=stDataFrame]:not(:has(canvas))`;
  let [began, changed, ran] = [0, 0, 0];
  addEventListener("mouseup", () => (began = performance.now()), true);
  new MutationObserver((changes) => {
    if (changes.some(({ target }) => target.closest?.("[data-testid=stMain]"))) {
      changed = Infinity;
      requestAnimationFrame(() => setTimeout(() => (changed = performance.now())));
    }
  }).observe(document, { childList: true, subtree: true });

  new MutationObserver(() => (ran = performance.now())).observe(document, {
    attributeFilter: ["data-test-script-state"],
    subtree: true,
  });

  // Since the page was asked for, or since the last click.
  window.secondsToDraw = () =>
    performance.now() - Math.max(changed, ran) > QUIET_MS &&
    ran > began &&
    document.querySelector("h1") &&
    ![...document.querySelectorAll(UNFINISHED)].some((part) => part.checkVisibility()) &&
    (Math.max(changed, ran) - began) / 1000;
})();
