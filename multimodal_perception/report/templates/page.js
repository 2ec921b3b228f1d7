const files = JSON.parse(document.getElementById("files").textContent);
const speaker = new Audio();

function play(button) {
  speaker.src = files[button.dataset.file];
  speaker.play().catch(() => {}); // The next sound may cut this one off.
}

for (const image of document.querySelectorAll("img")) image.src = files[image.dataset.file];
for (const button of document.querySelectorAll("button")) button.onclick = () => play(button);

for (const card of document.querySelectorAll(".card")) {
  const grid = JSON.parse(card.dataset.grid);
  const [across, down] = card.querySelectorAll("input");
  card.oninput = () => {
    const views = grid[down?.value ?? 0][across.value];
    for (const figure of card.querySelectorAll("figure")) {
      const { picture, sound } = views[figure.dataset.sense];
      figure.querySelector("img").src = files[picture];
      figure.querySelector("button")?.setAttribute("data-file", sound);
    }
  };
}
