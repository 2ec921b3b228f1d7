// One sense's picture, plot or sound. Names go in only as text.
const data = JSON.parse(document.getElementById("data").textContent);
const dialog = document.querySelector("dialog");
const speaker = new Audio();

function make(tag, attributes = {}, ...children) {
  const isDrawn = ["svg", "polyline", "path", "text"].includes(tag);
  const node = document.createElementNS(`http://www.w3.org/${isDrawn ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const curveColour = (index) => `rgb(${data.palette[index % data.palette.length]})`;

// The curves, in a box that runs from `left` to `right` and from `top` to `bottom`. `y` gives a value's height.
function curves(view, [left, top, right, bottom]) {
  const values = view.curves.flat();
  const [low, high] = [Math.min(0, ...values), Math.max(1, ...values)];
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const lines = view.curves.map((curve, index) => {
    const points = curve.map((value, at) => `${left + (at * (right - left)) / (curve.length - 1)},${y(value)}`);
    const dashes = index < data.palette.length ? "" : "5 3";
    return make("polyline", { points: points.join(" "), stroke: curveColour(index), "stroke-dasharray": dashes });
  });
  return { lines, y, low, high };
}

function largePlot(view, sense) {
  const { lines, y, low, high } = curves(view, [56, 28, 400, 230]);
  const text = (x, height, anchor, words) => make("text", { x, y: height, "text-anchor": anchor }, words);
  const ticks = [low, high, ...(Math.min(-low, high) > (high - low) / 12 ? [0] : [])].map((value) =>
    text(50, y(value) + 4, "end", `${Number(((value * view.reach) / 1000).toPrecision(2))}`));
  const axes = [make("path", { class: "rule", d: `M56 28V230H400M56 ${y(0)}H400` }), ...ticks, text(8, 16, "start", sense.unit),
    text(56, 248, "middle", "0"), text(228, 248, "middle", "time"), text(400, 248, "end", `${view.seconds} s`)];
  const names = sense.names.map((name, index) => make("li", { style: `--colour: ${curveColour(index)}` }, name));
  return [make("svg", { viewBox: "0 0 410 256" }, ...axes, ...lines), make("ul", { class: "legend" }, ...names)];
}

function enlarge(view, sense, title) {
  dialog.querySelector("h3").textContent = title;
  const content = view.curves ? largePlot(view, sense) : [make("img", { src: view.picture, alt: title })];
  dialog.lastElementChild.replaceChildren(...content);
  dialog.showModal();
}

// `owner` names what it is of, for those who cannot see the page. With no view, it says `lack`.
function figure(number, sense, owner, { given = false, lack = "unknown" } = {}) {
  const caption = given ? `given ${sense.name}` : sense.name;
  const node = make("figure", given ? { class: "given" } : {}, make("figcaption", {}, caption));
  const [view, title] = [data.views[number], `${caption} of ${owner}`];
  if (!view) {
    node.prepend(make("div", { class: "none" }, lack));
    return node;
  }
  const small = view.curves
    ? make("svg", { viewBox: "0 0 100 100" }, ...curves(view, [5, 8, 95, 92]).lines)
    : make("img", { src: view.picture, alt: "" });
  node.prepend(make("button", { class: "enlarge", "aria-label": `Enlarge ${title}` }, small));
  node.firstChild.onclick = () => enlarge(view, sense, title);
  if (view.sound) {
    node.firstChild.after(make("button", { class: "play", "aria-label": `Play ${title}` }));
    node.children[1].onclick = () => {
      speaker.src = view.sound;
      speaker.play().catch(() => {}); // The next sound may cut this one off.
    };
  }
  return node;
}

const figures = (views, owner) =>
  data.senses.filter(({ name }) => Object.hasOwn(views, name)).map((sense) => figure(views[sense.name], sense, owner));

dialog.onclick = (event) => event.target === dialog && dialog.close();
