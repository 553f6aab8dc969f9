"use strict";
// Draws the films. Each value is a byte: 0 to 254 across its moment's range, or 255 if absent.
const TOP = 254, ABSENT = 255, SHARPNESS = 2;
const BLUE_TO_RED = ["#053061", "#4393c3", "#f7f7f7", "#d6604d", "#67001f"];
const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
const INK = "#555", BLUE = "#0072B2", ORANGE = "#D55E00";

function add(parent, tag, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  return Object.assign(child, { textContent: text, className });
}

function brief(value) {
  const size = Math.abs(value);
  const text = size && (size < 1e-3 || size >= 1e5) ? value.toExponential(1) : +value.toPrecision(3);
  return String(text).replaceAll("-", "\u2212");
}

function palette(stops) {
  const rgb = stops.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  return Array.from({ length: TOP + 1 }, (_, level) => {
    const place = (level / TOP) * (rgb.length - 1), low = Math.min(Math.floor(place), rgb.length - 2);
    return [...rgb[low].map((part, n) => part + (place - low) * (rgb[low + 1][n] - part)), 255];
  });
}

function picture(figure, track) {
  const [tiles, rows, columns] = track.shape;
  const across = Math.min(tiles, Math.ceil(Math.sqrt((tiles * rows) / columns))), gap = +(tiles > 1);
  const canvas = add(figure, "canvas", "", "picture");
  canvas.width = across * (columns + gap) - gap;
  canvas.height = Math.ceil(tiles / across) * (rows + gap) - gap;
  const side = tiles > 9 || Math.max(canvas.width, canvas.height) > 48 ? 440 : 200;
  const zoom = side / Math.max(canvas.width, canvas.height);
  canvas.style.width = `${Math.max(canvas.width * zoom, 60)}px`;
  canvas.style.height = `${Math.max(canvas.height * zoom, 60)}px`;
  figure.style.width = `${Math.max(canvas.width * zoom, 200)}px`;
  const stops = track.signed ? BLUE_TO_RED : VIRIDIS, colours = palette(stops);
  const scale = add(figure, "div", "", "scale");
  const [low, bar, high] = [0, 1, 2].map(() => add(scale, "span"));
  bar.style.background = `linear-gradient(to right, ${stops})`;
  const axes = `across: ${track.axes[0]}; down: ${track.axes[1]}`;
  add(figure, "small", track.remark ? `${axes}; ${track.remark}` : axes);
  return (levels, range) => {
    const image = new ImageData(canvas.width, canvas.height);
    levels.forEach((level, cell) => {
      const tile = Math.floor(cell / (rows * columns)), row = Math.floor(cell / columns) % rows;
      const x = (tile % across) * (columns + gap) + (cell % columns);
      const y = Math.floor(tile / across) * (rows + gap) + row;
      if (level !== ABSENT) image.data.set(colours[level], 4 * (y * canvas.width + x));
    });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff" });
    pen.putImageData(image, 0, 0);
    // The last row of tiles may be short.
    pen.fillRect((tiles % across || across) * (columns + gap), canvas.height - rows, canvas.width, rows);
    [low.textContent, high.textContent] = range.map(brief);
  };
}

// Axes from `range` and `ends`; `paint` gets the pen, and both as functions of a share from 0 to 1.
function chart(figure, label, ends) {
  const [width, height, left, right, top, bottom] = [250, 150, 52, 244, 8, 122];
  const canvas = Object.assign(add(figure, "canvas"), { width: SHARPNESS * width, height: SHARPNESS * height });
  canvas.style.width = figure.style.width = `${width}px`;
  const pen = canvas.getContext("2d");
  pen.scale(SHARPNESS, SHARPNESS);
  const write = (text, align, x, y) => Object.assign(pen, { textAlign: align }).fillText(text, x, y);
  return ([low, high], paint) => {
    const x = (share) => left + share * (right - left), y = (share) => bottom - share * (bottom - top);
    const zero = low < 0 && high >= 0 ? -low / (high - low) : 0;
    pen.clearRect(0, 0, width, height);
    Object.assign(pen, { font: "11px sans-serif", fillStyle: INK });
    write(brief(high), "right", left - 5, top + 4);
    write(brief(low), "right", left - 5, bottom + 3);
    if (zero > 0.12 && zero < 0.88) write("0", "right", left - 5, y(zero) + 4);
    write(ends[0], "left", left, bottom + 14);
    write(ends[1], "right", right, bottom + 14);
    write(label, "center", x(0.5), bottom + 24);
    pen.fillRect(left - 1, top, 1, bottom - top);
    pen.fillRect(left, y(zero), right - left, 0.5);
    paint(pen, x, y, zero);
  };
}

function bars(figure, track) {
  const count = track.shape[2], draw = chart(figure, track.axes[0], ["0", String(count - 1)]);
  if (track.remark) add(figure, "small", track.remark);
  return (levels, range) => draw(range, (pen, x, y, zero) => {
    const width = (x(1) - x(0)) / count, gap = width > 4 ? 0.15 * width : 0;
    pen.fillStyle = BLUE;
    levels.forEach((level, n) => {
      if (level === ABSENT || Math.abs(level - zero * TOP) <= 0.5) return;
      pen.fillRect(x(n / count) + gap, y(zero), width - 2 * gap, y(level / TOP) - y(zero));
    });
  });
}

function curve(figure, all, film) {
  const times = film.places, places = times ?? Array.from(all, (_, n) => n);
  const share = (n) => (places[n] - places[0]) / (places.at(-1) - places[0] || 1);
  const ends = times ? [times[0], times.at(-1)].map((time) => brief(1000 * time)) : ["first", "last"];
  const draw = chart(figure, times ? "time (ms)" : film.axis, ends);
  return (_, range, now) => draw(range, (pen, x, y) => {
    Object.assign(pen, { strokeStyle: BLUE, fillStyle: ORANGE, lineWidth: 1.5 }).beginPath();
    all.forEach((level, n) => level !== ABSENT && pen.lineTo(x(share(n)), y(level / TOP)));
    pen.stroke();
    pen.beginPath();
    pen.arc(x(share(now)), y(all[now] / TOP), 4, 0, 2 * Math.PI);
    pen.fill();
  });
}

function view(parent, track, film) {
  const figure = add(parent, "figure"), [tiles, rows, columns] = track.shape, size = tiles * rows * columns;
  const all = Uint8Array.from(atob(track.levels), (letter) => letter.charCodeAt(0));
  add(figure, "figcaption", track.unit ? `${track.name} (${track.unit})` : track.name);
  const draw = size === 1 ? curve(figure, all, film) : (size === columns ? bars : picture)(figure, track);
  return (now) => draw(all.subarray(now * size, (now + 1) * size), track.ranges[now], now);
}

for (const holder of document.querySelectorAll(".film")) {
  const film = JSON.parse(holder.dataset.film);
  const [button, slider, output, tracks] = ["button", "input", "output", ".tracks"].map((it) => holder.querySelector(it));
  const views = film.tracks.map((track) => view(tracks, track, film));
  let timer = null;
  const show = () => {
    output.textContent = film.captions[slider.value];
    views.forEach((draw) => draw(+slider.value));
  };
  const stop = () => {
    clearInterval(timer);
    [timer, button.textContent] = [null, "Play"];
  };
  const advance = () => {
    slider.value = (+slider.value + 1) % film.captions.length;
    show();
    if (slider.value === slider.max) stop();
  };
  slider.addEventListener("input", () => (stop(), show()));
  button.addEventListener("click", () => {
    if (timer) return stop();
    [timer, button.textContent] = [setInterval(advance, 4000 / Math.max(film.captions.length, 10)), "Pause"];
    advance();
  });
  show();
}
