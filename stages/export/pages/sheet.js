const sheet = document.querySelector("main");
const cards = [...sheet.children];
const form = document.querySelector("form");
const { order, descending, everything, starred, picture, size } = form.elements;
const words = new Intl.Collator("en", { numeric: true });

function compare(a, b) {
  const apart = Number(a) - Number(b);
  return Number.isNaN(apart) ? words.compare(a, b) : apart;
}

function arrange() {
  const rows = cards.map((card) => {
    const cells = [...card.querySelectorAll("[data-key]")];
    const chosen = cells.find((cell) => cell.dataset.key === order.value);
    for (const cell of cells) cell.classList.toggle("sorted", cell === chosen && order.value !== "job");
    card.hidden = starred.checked && !card.querySelector(".star").checked;
    return { card, value: chosen?.dataset.value };
  });
  // Jobs that lack the figure, failed ones among them, come last either way.
  const known = rows.filter((row) => row.value !== undefined);
  known.sort((a, b) => compare(a.value, b.value) * (descending.checked ? -1 : 1));
  sheet.append(...[...known, ...rows.filter((row) => row.value === undefined)].map((row) => row.card));
  sheet.classList.toggle("everything", everything.checked);
}

function showPictures() {
  const path = picture.value.split("/").map(encodeURIComponent).join("/");
  for (const image of sheet.querySelectorAll("img:not(.evidence)")) image.src = `${image.closest("article").dataset.folder}/${path}`;
}

// A star belongs to a world's config, not to a job's number. Those of worlds that this sweep lacks wait for a later one.
const shelf = `worldbake stars ${location.pathname}`;
let stars = new Set();

function shelved() {
  try {
    return localStorage.getItem(shelf) ?? "";
  } catch {
    return ""; // the browser is set to keep nothing
  }
}

function shelve() {
  try {
    localStorage.setItem(shelf, [...stars].join(" "));
  } catch {
    // the address still has them
  }
}

// The choices live in the address, so that they last through a visit to a report and can be sent to someone.
function remember() {
  const choices = new URLSearchParams({ stars: [...stars].join(" ") });
  for (const input of form.elements) choices.set(input.id, input.type === "checkbox" ? input.checked : input.value);
  history.replaceState(null, "", `#${choices}`);
}

function showStars() {
  for (const card of cards) card.querySelector(".star").checked = stars.has(card.dataset.world);
}

// An address adds its stars to the reader's own, so that opening a friend's loses none.
function recall() {
  const choices = new URLSearchParams(location.hash.slice(1));
  stars = new Set(`${shelved()} ${choices.get("stars") ?? ""}`.split(" ").filter(Boolean));
  shelve();
  showStars();
  for (const input of form.elements) {
    const choice = choices.get(input.id);
    if (input.type === "checkbox") input.checked = choice === "true";
    else if (choice && (!input.options || [...input.options].some((each) => each.value === choice))) input.value = choice;
  }
  resize();
  arrange();
  if (picture?.selectedIndex) showPictures();
}

const resize = () => sheet.style.setProperty("--size", `${size.value}px`);
size.addEventListener("input", resize);
picture?.addEventListener("change", showPictures);
document.addEventListener("change", ({ target }) => {
  if (target.matches(".star")) {
    stars[target.checked ? "add" : "delete"](target.closest("article").dataset.world);
    shelve();
    showStars();
  }
  if (!target.matches(".star") || starred.checked) arrange();
  remember();
});
addEventListener("hashchange", recall);
addEventListener("storage", (event) => {
  if (event.key !== shelf) return;
  stars = new Set(shelved().split(" ").filter(Boolean));
  showStars();
  remember();
});
recall();
