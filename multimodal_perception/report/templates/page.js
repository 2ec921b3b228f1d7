// The cards, their search and order, and the map.
const cards = [...document.querySelectorAll(".card")];
const nameOf = (card) => card.querySelector("h3").textContent;

function fill(card) {
  const { grid, kept, trial } = data.cards[card.dataset.id];
  const [across, down] = card.querySelectorAll("input");
  const name = nameOf(card);
  card.oninput = () =>
    card.querySelector(".prototype").replaceChildren(...figures(grid[down?.value ?? 0][across?.value ?? 0], name));
  card.oninput();
  card.querySelector(".kept .views")?.append(...kept.flatMap((views) => figures(views, name)));
  for (const [given, views] of Object.entries(trial?.rows ?? {})) {
    const row = data.senses.map((sense) => figure(views[sense.name], sense, name, { given: sense.name === given }));
    card.querySelector(".trial").append(make("div", { class: "views" }, ...row));
  }
}

// A card gets its pictures when it comes near the screen, so that a thousand open at once.
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((each) => each.isIntersecting)) {
    watcher.unobserve(target);
    fill(target);
  }
}, { rootMargin: "1000px" });
cards.forEach((card, index) => (index < 40 ? fill(card) : watcher.observe(card)));

if (cards.length) {
  const [search, sort, found] = ["search", "sort", "found"].map((id) => document.getElementById(id));
  const plain = (text) => text.normalize("NFKC").toLowerCase().trim();
  const words = (card) => plain([...card.querySelectorAll("h3, .kin")].map((each) => each.textContent).join("\n"));
  const collator = new Intl.Collator(undefined, { numeric: true });
  const orders = {
    id: (one, other) => one.dataset.id - other.dataset.id,
    name: (one, other) => collator.compare(nameOf(one), nameOf(other)),
    episodes: (one, other) => other.dataset.episodes - one.dataset.episodes,
  };
  search.oninput = () => {
    const wanted = plain(search.value);
    for (const card of cards) card.hidden = !words(card).includes(wanted) && card.dataset.id !== wanted;
    found.value = wanted ? `${cards.filter((card) => !card.hidden).length} of ${cards.length}` : "";
  };
  sort.onchange = () => cards[0].parentNode.append(...[...cards].sort(orders[sort.value]));
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("a[href^='#concept-']")) return;
    search.value = ""; // The card that it leads to may be hidden.
    search.oninput();
  });
}

const map = document.getElementById("map");
if (map) {
  const dots = [...map.querySelectorAll("circle")].map((dot) => [dot.cx.baseVal.value, dot.cy.baseVal.value]);
  const panel = document.getElementById("episode");
  let chosen = 0;

  const choose = (index) => {
    chosen = (index + dots.length) % dots.length;
    const { id, number, senses, views, command } = data.episodes[chosen];
    const concept = make("a", { href: `#concept-${id}` }, nameOf(document.getElementById(`concept-${id}`)));
    const lack = (sense) => (senses.includes(sense.name) ? "not kept" : "absent");
    const row = data.senses.map((sense) => figure(views[sense.name], sense, `episode ${number}`, { lack: lack(sense) }));
    panel.querySelector("h3").replaceChildren(`Episode ${number}: `, concept);
    panel.querySelector(".views").replaceChildren(...row);
    panel.querySelector("code").textContent = command;
    document.getElementById("ring").setAttribute("transform", `translate(${dots[chosen]})`);
  };

  // The nearest dot, since a finger covers several.
  map.onclick = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(map.getScreenCTM().inverse());
    const distances = dots.map(([across, down]) => Math.hypot(across - x, down - y));
    choose(distances.indexOf(Math.min(...distances)));
  };
  map.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    choose(chosen + step);
  };
  document.getElementById("previous").onclick = () => choose(chosen - 1);
  document.getElementById("next").onclick = () => choose(chosen + 1);
  choose(0);
}
