// What a person does in the set-up's form, each in one call: a round trip for each key and click is slow.

// Plans, forecasts and charts are costly, so there are none unless the window's name asks for them.
const send = window.fetch;
window.fetch = async (path, options) => {
  const [, kind] = String(path).match(/\/(plans|forecast|charts)\b/) ?? [];
  if (!kind || window.name.includes(kind)) return send(path, options);
  return kind === "charts" ? new Response("<svg></svg>") : Response.json({ state: "cancelled" });
};

// A blinking caret or a moving bar has every frame drawn again.
const still = new CSSStyleSheet();
still.replaceSync("* { caret-animation: manual; } progress { appearance: none; }");
document.adoptedStyleSheets = [still];

window.idle = async () => {
  const watch = { subtree: true, attributeFilter: ["aria-busy"] };
  while (document.querySelector("#setup")?.ariaBusy !== "false") {
    await new Promise((wake) => new MutationObserver((_, observer) => wake(observer.disconnect())).observe(document, watch));
  }
};

function usable(selector, is = () => true) {
  const found = [...document.querySelectorAll(selector)].find((node) => node.checkVisibility() && !node.disabled && is(node));
  if (!found) throw new Error(`Nobody could use ${selector}.`);
  found.focus();
  return found;
}

window.fill = async (within, answers) => {
  for (const [name, answer] of answers) {
    await idle();
    const control = usable(`.current ${within} [name=${name}]`, (node) => node.type !== "radio" || node.value === answer);
    if (control.type === "radio" || control.type === "checkbox") control.checked === Boolean(answer) || control.click();
    else if (control.options) {
      control.value = answer;
      if (control.selectedOptions[0]?.disabled !== false) throw new Error(`${name} does not offer ${answer}.`);
      for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind, { bubbles: true }));
    } else {
      control.select();
      document.execCommand("insertText", false, answer);
    }
    control.blur();
  }
  await idle();
};

window.turn = async (title) => {
  await idle();
  usable(title ? "#steps button" : "#next", (node) => !title || node.textContent === title).click();
  await idle();
};
