// Runs first in a previewed page, and gives back what isolation takes from an ordinary one:
// storage, its own files and links. It guards nothing: the frame's policy does that.
(() => {
  const tell = (message, ...ports) => parent.parent.postMessage(message, "*", ports);
  const isLocal = (address) =>
    /^(https:\/\/preview\.invalid\/|(?![a-z][a-z\d+.-]*:|\/\/|#).)/i.test(address);
  const read = (address) =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = (event) => resolve(event.data);
      tell({ read: String(address) }, port2);
    });

  for (const name of ["localStorage", "sessionStorage"]) {
    const methods = {
      getItem: (key) => (Object.hasOwn(store, key) ? String(store[key]) : null),
      setItem: (key, value) => void (store[key] = String(value)),
      removeItem: (key) => void delete store[key],
      clear: () => Object.keys(store).forEach((key) => delete store[key]),
      key: (index) => Object.keys(store)[index] ?? null,
      get length() {
        return Object.keys(store).length;
      },
    };
    const store = Object.create(methods);
    Object.defineProperty(window, name, { value: store });
  }

  // The frame's policy forbids WebRTC, and Chromium crashes the tab of a page that tries it.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  const realFetch = fetch;
  window.fetch = async (input, options) => {
    const address = input?.url ?? input;
    if (!isLocal(address)) return realFetch(input, options);
    const url = await read(address);
    return url ? realFetch(url) : new Response("", { status: 404 });
  };

  const { open, send } = XMLHttpRequest.prototype;
  const wanted = new WeakMap();
  XMLHttpRequest.prototype.open = function (method, address, ...rest) {
    wanted.set(this, address);
    open.call(this, method, address, ...rest);
  };
  XMLHttpRequest.prototype.send = async function (body) {
    if (isLocal(wanted.get(this)))
      open.call(this, "GET", (await read(wanted.get(this))) ?? "data:");
    send.call(this, body);
  };

  const loading = new WeakMap();
  for (const { prototype } of [
    HTMLImageElement,
    HTMLMediaElement,
    HTMLScriptElement,
    HTMLSourceElement,
  ]) {
    const real = Object.getOwnPropertyDescriptor(prototype, "src");
    Object.defineProperty(prototype, "src", {
      ...real,
      set(address) {
        if (!isLocal(address)) return real.set.call(this, address);
        loading.set(
          this,
          read(address).then((url) => real.set.call(this, url ?? "data:")),
        );
      },
    });
  }
  const { play } = HTMLMediaElement.prototype;
  HTMLMediaElement.prototype.play = async function () {
    await loading.get(this);
    return play.call(this);
  };
  window.Audio = function (src) {
    return Object.assign(document.createElement("audio"), src && { src });
  };
  new MutationObserver(() => {
    for (const element of document.querySelectorAll(
      ":is(img, audio, video)[src]:not([src*=':'])",
    )) {
      const address = element.getAttribute("src");
      element.removeAttribute("src");
      if (isLocal(address)) element.src = address;
    }
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["src"] });

  addEventListener("click", (event) => {
    const address = event.target.closest?.("a[href]")?.getAttribute("href");
    if (address === undefined || event.defaultPrevented || address.startsWith("javascript:"))
      return;
    event.preventDefault();
    if (address.startsWith("#")) location.hash = address;
    else if (isLocal(address)) tell({ open: address });
  });
  addEventListener("error", (event) => tell({ error: event.message }));
})();
