const box = $("screen");
let stopWatching = watch(box, "");
const post = keepSocket(() => {}, () => { stopWatching(); stopWatching = watch(box, ""); });
const send = (event) => rank !== "viewer" && post(event);
const BUTTONS = [0, 2, 1];
const KEYS = { ShiftLeft: "left_shift", ShiftRight: "right_shift", BracketLeft: "left_bracket", BracketRight: "right_bracket", NumpadEnter: "kp_enter" };

// As GLFW names a key, by its position.
function keyName({ code }) {
  return KEYS[code] ?? code.replace(/^(Key|Digit|Arrow)/, "").replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase();
}

function tap(name) {
  for (const down of [true, false]) send({ type: "key", name, down });
}

// The picture keeps its shape, so it may not fill the page.
function point({ clientX, clientY }) {
  const shown = box.firstElementChild;
  const [wide, tall] = [shown.videoWidth || shown.naturalWidth || 16, shown.videoHeight || shown.naturalHeight || 9];
  const scale = Math.min(innerWidth / wide, innerHeight / tall);
  send({ type: "move", x: 0.5 + (clientX - innerWidth / 2) / scale / wide, y: 0.5 + (clientY - innerHeight / 2) / scale / tall });
}

function press(event, down) {
  if (event.pointerType === "touch" && rank !== "viewer") $("stick").hidden = $("keys").hidden = false;
  if (!event.isPrimary && event.pointerId !== box.finger && box.finger !== undefined) return;
  box.finger = down ? event.pointerId : undefined;
  if (down) box.setPointerCapture(event.pointerId);
  point(event);
  send({ type: "button", button: BUTTONS[event.button] ?? 0, down });
}

box.onpointerdown = (event) => press(event, true);
box.onpointerup = box.onpointercancel = (event) => press(event, false);
box.onpointermove = (event) => (box.finger ?? event.pointerId) === event.pointerId && point(event);
box.oncontextmenu = (event) => event.preventDefault();
box.addEventListener("wheel", (event) => {
  event.preventDefault();
  send({ type: "wheel", notches: Math.max(-3, Math.min(3, -event.deltaY / (event.deltaMode ? 3 : 100))) });
}, { passive: false });

onkeydown = onkeyup = (event) => {
  const down = event.type === "keydown", chord = event.ctrlKey || event.metaKey;
  if (!event.code || ["F5", "F11", "F12"].includes(event.code) || (chord && !/^[szy]$/i.test(event.key))) return;
  event.preventDefault();
  if (chord) return down && tap(`ctrl+${event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}`);
  if (!event.repeat) send({ type: "key", name: keyName(event), down });
  if (down && [...event.key].length === 1) send({ type: "text", text: event.key });
};
onblur = () => send({ type: "leave" });

// A touch screen's keyboard sends text, and few keys.
$("typing").oninput = ({ data, target }) => {
  if (data) send({ type: "text", text: data.slice(-200) });
  target.value = "";
};
$("keys").onclick = () => $("typing").focus();
$("panel").hidden = rank === "viewer";
$("panel").onclick = () => { tap("tab"); box.focus(); };
$("full").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.());
voiceButton($("voice"));

function tilt(event, held) {
  const { left, top, width } = $("stick").getBoundingClientRect();
  let [x, y] = held ? [2 * (event.clientX - left) / width - 1, 2 * (event.clientY - top) / width - 1] : [0, 0];
  const length = Math.max(Math.hypot(x, y), 1);
  [x, y] = [x / length, y / length];
  $("knob").style.translate = `${42 * x}px ${42 * y}px`;
  send({ type: "stick", right: x, forward: -y });
}

$("stick").onpointerdown = (event) => { $("stick").setPointerCapture(event.pointerId); tilt(event, true); };
$("stick").onpointermove = (event) => event.buttons && tilt(event, true);
$("stick").onpointerup = $("stick").onpointercancel = (event) => tilt(event, false);
$("stick").hidden = $("keys").hidden = rank === "viewer" || !matchMedia("(pointer: coarse)").matches;
box.focus();
