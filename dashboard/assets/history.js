// Opens a patient in the same tab, and makes the browser's Back button return to their list.
//
// Streamlit opens a table's links in a new tab, and its own page links add several history entries,
// some with one page's path and another's parameters. But it draws the right page for any address
// on a "popstate" event. So the sidebar's links, and those to and from a patient, write one entry
// and then send that event.
(() => {
  if (window.followsPatientLinks) return;
  window.followsPatientLinks = true;

  const isPatient = (url) => url.origin === location.origin && url.pathname === "/patient";
  const isCase = (url) =>
    url.origin === location.origin && url.pathname === "/review" && url.searchParams.has("patient");
  const wantsNewTab = (click) =>
    click && (click.ctrlKey || click.metaKey || click.shiftKey || click.button);

  // All that is done on patients' pages shares one entry, so the list is always one step back.
  // Streamlit adds an entry for each parameter that it writes, so those of one action share one too.
  let acted = false;
  for (const input of ["pointerup", "click", "keydown"]) {
    addEventListener(input, () => (acted = true), true);
  }
  const pushState = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const url = new URL(address, location);
    const stays = url.pathname === location.pathname && (isPatient(url) || !acted);
    if (url.href !== location.href) acted = false;
    stays ? history.replaceState(state, title, address) : pushState(state, title, address);
  };

  // On reaching a page, Streamlit drops each parameter that the page before also had a widget for,
  // such as the site. Asking for the same address again, once the page has run, restores it.
  let wanted = null;
  addEventListener("popstate", (event) => (wanted = event.state?.again ? null : new URL(location)));
  for (const input of ["pointerdown", "keydown"]) {
    addEventListener(input, () => (wanted = null), true);
  }
  const app = document.querySelector("[data-testid=stApp]");
  new MutationObserver(() => {
    if (!wanted || app.dataset.testScriptState !== "notRunning") return;
    const [url, kept] = [wanted, new URL(location).searchParams];
    wanted = null;
    if ([...url.searchParams.keys()].every((name) => kept.has(name))) return;
    history.replaceState({}, "", url);
    dispatchEvent(new PopStateEvent("popstate", { state: { again: true } }));
  }).observe(app, { attributeFilter: ["data-test-script-state"] });

  const follow = (address, click) => {
    const url = new URL(address, location);
    const inSidebar = click?.target.closest?.("[data-testid=stSidebarNavLink]");
    const leavesPatient = isPatient(location) && url.origin === location.origin;
    const staysInTab = isPatient(url) || isCase(url) || leavesPatient || inSidebar;
    if (!staysInTab || wantsNewTab(click)) return false;
    history.pushState({}, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
    // The Review page shows the patient above the table whose link was clicked.
    if (isCase(url)) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
    return true;
  };

  const openTab = window.open.bind(window);
  window.open = (address, ...rest) =>
    follow(address, window.event) ? null : openTab(address, ...rest);

  const onClick = (click) => {
    const link = click.target.closest?.("a[href]:not([download])");
    if (link && follow(link.getAttribute("href"), click)) {
      click.preventDefault();
      click.stopPropagation();
    }
  };
  addEventListener("click", onClick, true);
})();
