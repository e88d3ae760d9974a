const RAD = Math.PI / 180, COLORS = ["#ffffff", "#3fcf9b", "#ff8a50", "#cc79a7", "#e69f00"];
const tiles = new Map(), trails = new Map(), shown = new WeakMap();
let status_, ground = { version: 0 }, moving = null;

function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (n) => String(n).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

// Whatever anyone has typed is only ever set as text.
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function fill(parent, items, make) {
  if (shown.get(parent) === JSON.stringify(items)) return;
  shown.set(parent, JSON.stringify(items));
  parent.replaceChildren(...items.map(make));
}

function fillRows(parent, rows) {
  fill(parent, rows, ([className, ...cells]) => {
    const row = element("li", "", className);
    row.append(...cells.map((text) => element("span", text)));
    return row;
  });
}

function fillOptions(select, pairs, value = select.value) {
  fill(select, pairs, ([text, own]) => new Option(text, own));
  if (pairs.some(([, own]) => own === value) && select.value !== value) select.value = value;
}

async function order(body) {
  try {
    show(await (await api("orders", body)).json());
    return true;
  } catch (error) {
    notice(error.message);
    return false;
  }
}

function aim(name) {
  moving = name;
  $("map").classList.toggle("aiming", name !== null);
  $("hint").textContent = name === null ? "" : `Press where ${name} should stand.`;
  for (const [own, { node }] of tiles) node.querySelector(".move").setAttribute("aria-pressed", own === name);
  if (name !== null) $("map").scrollIntoView({ block: "nearest" });
}

function showPeople(people) {
  for (const [name, tile] of tiles) {
    if (people.some((each) => each.name === name)) continue;
    tile.stop?.();
    tile.node.remove();
    tiles.delete(name);
  }
  for (const person of people) {
    if (!tiles.has(person.name)) {
      const node = $("person").content.firstElementChild.cloneNode(true);
      node.querySelector(".name").textContent = person.name;
      node.querySelector(".move").onclick = () => aim(moving === person.name ? null : person.name);
      $("people").append(node);
      tiles.set(person.name, { node });
    }
    const tile = tiles.get(person.name), part = (name) => tile.node.querySelector(`.${name}`);
    if (person.here) tile.stop ??= watch(part("screen"), person.name);
    tile.node.classList.toggle("away", !person.here);
    part("role").textContent = (person.role === person.name ? "" : person.role) + (person.here ? "" : " (away)");
    part("move").disabled = !person.here || !status_.map;
    part("alarms").textContent = (person.alarms ?? []).join(", ");
    const suit = "oxygen" in person ? [
      `O₂ ${Math.round(100 * person.oxygen)}%`,
      `Battery ${Math.round(100 * person.battery)}%`,
      `Walk-back ${Math.floor(person.walk_back_s / 60)} min`,
    ] : [];
    fill(part("gauges"), [...suit, ...(person.lit === false ? ["In shadow"] : [])], (text) => element("span", text));
  }
}

// The map is stereographic, round its middle.
function toMap([lat, lon]) {
  const { at, half_m, radius_m } = status_.map, [p, p0, l] = [lat * RAD, at[0] * RAD, (lon - at[1]) * RAD];
  const k = 2 * radius_m / half_m / (1 + Math.sin(p0) * Math.sin(p) + Math.cos(p0) * Math.cos(p) * Math.cos(l));
  const north = Math.cos(p0) * Math.sin(p) - Math.sin(p0) * Math.cos(p) * Math.cos(l);
  return [400 * (1 + k * Math.cos(p) * Math.sin(l)), 400 * (1 - k * north)];
}

function fromMap(x, y) {
  const { at, half_m, radius_m } = status_.map, p0 = at[0] * RAD;
  const [u, v] = [x, y].map((share) => share * half_m / (2 * radius_m)), up = 1 - u * u - v * v;
  const [out, polar] = [up * Math.cos(p0) - 2 * v * Math.sin(p0), up * Math.sin(p0) + 2 * v * Math.cos(p0)];
  return [Math.atan2(polar, Math.hypot(out, 2 * u)) / RAD, (at[1] + Math.atan2(2 * u, out) / RAD + 360) % 360];
}

function showMap() {
  const { map, route, objectives, markers, rover, people } = status_, pen = $("map").getContext("2d");
  if (!map) return;
  if (ground.version !== map.version) {
    ground.version = map.version;
    api("map.png").then((answer) => answer.blob()).then(createImageBitmap).then((image) => (ground.image = image), () => (ground.version = 0));
  }
  pen.clearRect(0, 0, 800, 800);
  if (ground.image) pen.drawImage(ground.image, 0, 0, 800, 800);
  Object.assign(pen, { font: "600 25px system-ui, sans-serif", lineJoin: "round", textAlign: "center" });
  const stroke = (color, width) => { Object.assign(pen, { strokeStyle: color, lineWidth: width }).stroke(); };
  const label = (text, x, y, color) => {
    const half = Math.min(pen.measureText(text).width / 2, 160) + 6;
    Object.assign(pen, { strokeStyle: "black", lineWidth: 5, fillStyle: color });
    for (const draw of ["strokeText", "fillText"]) pen[draw](text, Math.min(Math.max(x, half), 800 - half), y, 320);
  };
  const line = (places, color, width) => {
    pen.beginPath();
    for (const place of places) pen.lineTo(...toMap(place));
    stroke(color, width);
  };
  const ring = (place, radius, color) => {
    pen.beginPath();
    pen.arc(...toMap(place), radius, 0, 7);
    stroke("black", 8);
    stroke(color, 4);
  };
  line(route, "#56b4e9", 5);
  markers.forEach((marker) => ring(marker, 3, "white"));
  if (rover) ring(rover, 8, "#56b4e9");
  const next = objectives.find((each) => each.done_s === null);
  for (const each of objectives.filter((each) => each.at)) ring(each.at, 13, each.done_s === null ? "#f0e442" : "#3fcf9b");
  if (next?.at) label(next.name, toMap(next.at)[0], toMap(next.at)[1] + 42, "#f0e442");
  people.filter((each) => each.at && each.stance !== "unseen").forEach((person, index) => {
    const trail = trails.get(person.name) ?? [], [x, y] = toMap(person.at), color = COLORS[index % COLORS.length];
    const last = trail.length ? toMap(trail.at(-1)) : [-9, -9];
    if (Math.hypot(last[0] - x, last[1] - y) > 3) trails.set(person.name, [...trail.slice(-2000), person.at]);
    line(trail, color, 2);
    pen.beginPath();
    for (const [turn, size] of [[0, 20], [140, 18], [180, 7], [220, 18]]) {
      const angle = (person.heading_deg + turn) * RAD;
      pen.lineTo(x + size * Math.sin(angle), y - size * Math.cos(angle));
    }
    pen.closePath();
    stroke("black", 4);
    Object.assign(pen, { fillStyle: color }).fill();
    label(person.role ?? person.name, x, y + (index % 2 ? 44 : -26), color);
  });
  label("N ↑", 760, 34, "white");
  label(`${Math.round(2 * map.half_m)} m across`, 0, 786, "white");
}

function show(status) {
  status_ = status;
  const { people, wall } = status, trainees = people.filter((each) => each.role !== null);
  document.title = $("title").textContent = status.title;
  const link = status.round_trip_s ? `round trip ${status.round_trip_s} s` : "";
  $("when").textContent = [status.time.replace("T", " ").replace("Z", " UTC"), link, status.frozen && "frozen", status.outcome].filter(Boolean).join(" · ");
  $("elapsed").textContent = clock(status.elapsed_s);
  $("freeze").textContent = status.frozen ? "Resume" : "Freeze";
  $("freeze").setAttribute("aria-pressed", status.frozen);
  $("aids").setAttribute("aria-pressed", !status.aids);
  $("faults").textContent = status.faults.join(" · ");
  $("mend").disabled = !status.faults.length;
  $("preset").hidden = !wall;
  $("goals").hidden = !status.objectives.length;
  if (wall) fillOptions($("preset"), wall.presets.map((name) => [`Wall: ${name}`, name]), document.activeElement === $("preset") ? undefined : wall.preset);
  fillOptions($("who"), [["Everyone", ""], ...trainees.map((each) => [each.role, each.role])]);
  showPeople(trainees);
  fillRows($("objectives"), status.objectives.map(({ name, done_s, by_s }) => (
    done_s === null ? ["", "○", name, by_s === null ? "" : `by ${clock(by_s)}`] : ["good", "●", name, clock(done_s)]
  )));
  fillRows($("notes"), status.notes.map((note) => [["fault", "alarm"].includes(note.kind) ? "bad" : "", clock(note.elapsed_s), (note.kind === "bookmark" ? "★ " : "") + note.text]).reverse());
  const stations = people.map(({ name, here, frame_ms, link_ms }) => ({
    name, ok: here, note: here ? `frame\u00a0${Math.round(frame_ms)}\u00a0ms${link_ms === null ? "" : `, link\u00a0${Math.round(link_ms)}\u00a0ms`}` : "away",
  }));
  fillRows($("health"), [...stations, ...status.health].map(({ name, ok, note }) => [ok ? "good" : "bad", ok ? "●" : "▲", name, note]));
  showMap();
}

function onSubmit(form, body) {
  $(form).onsubmit = (event) => { event.preventDefault(); body(); };
}

async function withText(what) {
  if (await order({ do: what, text: $("text").value })) $("text").value = "";
}

$("freeze").onclick = () => order({ do: status_?.frozen ? "resume" : "freeze" });
$("end").onclick = () => confirm("End the run for everyone?") && order({ do: "end" });
$("mend").onclick = () => order({ do: "mend" });
$("aids").onclick = () => order({ do: "aids", shown: !status_?.aids });
$("say").onclick = () => ($("text").value.trim() ? withText("say") : notice("Type a message first."));
$("preset").onchange = () => { order({ do: "preset", name: $("preset").value }); $("preset").blur(); };
$("kind").onchange = () => { $("trip").hidden = $("unit").hidden = !($("who").hidden = $("kind").value === "delay"); };
onSubmit("words", () => withText("bookmark"));
onSubmit("date", () => order({ do: "date", time: $("time").value }));
onSubmit("fault", () => {
  const kind = $("kind").value;
  order(kind === "delay" ? { do: "fault", kind, round_trip_s: Number($("trip").value) } : { do: "fault", kind, who: $("who").value || null });
});
$("map").onclick = ({ offsetX, offsetY, target }) => {
  if (moving === null) return;
  order({ do: "move", who: moving, at: fromMap(2 * offsetX / target.clientWidth - 1, 1 - 2 * offsetY / target.clientHeight) });
  aim(null);
};
voiceButton($("voice"));
keepSocket(show, () => showPeople([]));
