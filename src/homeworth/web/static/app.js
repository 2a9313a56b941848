// Every page works without this script. It sends forms in the background, and copies the parts marked
// data-swap from the server's answer, so that what the user has typed or chosen stays as it is.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const UNREACHABLE = "The server cannot be reached. Is homeworth still running?";

function complain(text) {
  byId("problem").replaceChildren(Object.assign(document.createElement("p"), { className: "problem", textContent: text }));
}

function mark(error) {
  const control = byId(error.dataset.for);
  if (!error.textContent) return control.removeAttribute("aria-invalid");
  control.setAttribute("aria-invalid", "true");
  control.closest("details")?.setAttribute("open", "");
}

function swap(page) {
  for (const fresh of all("[data-swap]", page)) {
    const old = byId(fresh.id);
    if (old && old.innerHTML !== fresh.innerHTML) old.replaceChildren(...fresh.childNodes);
    if (old && fresh.dataset.for) mark(old);
    if (old && fresh.dataset.address) history.replaceState(null, "", fresh.dataset.address);
  }
  watchAnswer();
}

// Files that the server would refuse are not sent at all.
function withinLimits(form) {
  let total = 0;
  for (const input of all("input[type=file]", form)) {
    for (const file of input.files) {
      const limits = [[file.size, input.dataset.most, file.name], [(total += file.size), form.dataset.most, "The upload"]];
      const [, most, name] = limits.find(([size, most]) => size > most) ?? [];
      if (!most) continue;
      const error = byId(`${input.id}-error`);
      error.textContent = `${name} is larger than the limit of ${(most / 1e6).toLocaleString("en")} MB.`;
      input.value = "";
      mark(error);
      return false;
    }
  }
  return true;
}

// One request at a time, so that the last answer is always to the last change.
function live(form) {
  let queue = Promise.resolve(), waiting = 0, timer, sent = typed();

  function typed() {
    return JSON.stringify([...new FormData(form)].filter(([name]) => !["previous", "photo"].includes(name)).map(([, value]) => value.name ?? value));
  }

  async function send(button) {
    if ((!button && typed() === sent) || !withinLimits(form)) return;
    const data = new FormData(form);
    if (button?.name) data.append(button.name, button.value);
    for (const input of all("input[type=file]", form)) input.value = "";
    sent = typed();
    try {
      const response = await (form.method === "get"
        ? fetch(`${form.action}?${new URLSearchParams(data)}`)
        : fetch(form.action, { method: "POST", body: data }));
      const page = parse(await response.text());
      const other = (name) => all("label", name).map((label) => label.textContent).join();
      // Another model, or another sheet, has other fields.
      if (response.ok && (page.body.dataset.page !== document.body.dataset.page || other(page) !== other(document))) return location.reload();
      swap(page);
      if (button) (document.querySelector("[aria-invalid]") ?? byId(button.dataset.then))?.focus();
    } catch {
      sent = "";
      complain(UNREACHABLE);
    }
  }

  function update(button) {
    clearTimeout(timer);
    waiting += 1;
    document.body.classList.add("busy");
    queue = queue.then(() => send(button)).finally(() => document.body.classList.toggle("busy", --waiting > 0));
  }

  form.addEventListener("input", (event) => {
    clearTimeout(timer);
    if (!("patient" in form.dataset)) timer = setTimeout(update, 350);
  });
  form.addEventListener("change", () => update());
  form.addEventListener("submit", (event) => {
    const button = event.submitter;
    if (button?.matches("[formaction], [data-leave]")) return;
    event.preventDefault();
    update(button);
  });
}

// XMLHttpRequest, because fetch cannot tell how much of an upload has gone.
function upload(form) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!withinLimits(form)) return;
    const request = new XMLHttpRequest(), button = form.querySelector(".actions button");
    const bar = Object.assign(document.createElement("progress"), { ariaLabel: "Uploading and reading" });
    button.disabled = true;
    button.after(bar);
    request.upload.onprogress = ({ loaded, total }) => (loaded < total ? (bar.value = loaded / total) : bar.removeAttribute("value"));
    request.onloadend = () => {
      button.disabled = false;
      bar.remove();
      if (request.status === 200) return location.assign(request.responseURL);
      if (!request.status) return complain(UNREACHABLE);
      swap(parse(request.responseText));
      (form.querySelector("[aria-invalid]") ?? button).focus();
    };
    request.open("POST", form.action);
    request.send(new FormData(form));
  });
}

async function poll(address) {
  try {
    const page = parse(await (await fetch(address)).text());
    if (!page.querySelector("[data-poll]")) return location.replace(address);
    swap(page);
  } catch {
    complain(UNREACHABLE);
  }
  setTimeout(poll, 700, address);
}

function dropZone(zone) {
  const input = zone.querySelector("input");
  zone.addEventListener("click", (event) => event.target.matches("input, label") || input.click());
  zone.addEventListener("dragover", () => zone.classList.add("hovered"));
  zone.addEventListener("dragleave", () => zone.classList.remove("hovered"));
}

// The files in a dropped folder, named by their paths: 17/any.jpg belongs to row 17.
async function filesOf(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1), { type: file.type })];
  }
  const reader = entry.createReader(), files = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(some.filter(({ name }) => !name.startsWith(".")).map(filesOf))).flat());
  }
  return files;
}

// A file that is dropped beside its zone must not make the browser leave the page.
function catchDrops(zones) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", async (event) => {
    if (!hasFiles(event) || event.target.matches?.("input#model")) return;
    event.preventDefault();
    for (const zone of zones) zone.classList.remove("hovered");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const folders = entries.some((entry) => entry.isDirectory);
    const pictures = folders || !byId("table") || event.dataTransfer.files[0]?.type.startsWith("image/");
    const input = event.target.closest?.(".drop")?.querySelector("input") ?? (pictures ? byId("photos") : byId("table"));
    if (!input) return;
    const chosen = new DataTransfer();
    const files = folders ? (await Promise.all(entries.map(filesOf))).flat() : [...event.dataTransfer.files];
    for (const file of input.multiple ? files : files.slice(0, 1)) chosen.items.add(file);
    input.files = chosen.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

const sight = new IntersectionObserver((seen) => document.body.classList.toggle("answer-in-sight", seen.at(-1).isIntersecting));
function watchAnswer() {
  sight.disconnect();
  if (byId("estimate")) sight.observe(byId("estimate"));
}

all("form[data-live]").forEach(live);
all("form[data-upload]").forEach(upload);
all("[data-poll]").forEach((form) => setTimeout(poll, 700, form.dataset.poll));
all(".drop").forEach(dropZone);
if (all(".drop").length) catchDrops(all(".drop"));
addEventListener("click", (event) => {
  const control = event.target.matches(".asks a") && byId(event.target.hash.slice(1));
  if (!control) return;
  event.preventDefault();
  control.closest("details")?.setAttribute("open", "");
  control.focus();
});
for (const button of all("[data-print]")) Object.assign(button, { hidden: false, onclick: () => print() });
watchAnswer();
