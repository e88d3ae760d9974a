"use strict";
const token = new URLSearchParams(location.search).get("token");
const rank = document.body.dataset.rank;
const $ = (id) => document.getElementById(id);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const CONNECT_MS = 8000;
let noticeTimer;

function notice(text, ms = 6000) {
  $("notice").textContent = text;
  clearTimeout(noticeTimer);
  if (ms) noticeTimer = setTimeout(() => ($("notice").textContent = ""), ms);
}

async function api(route, body) {
  const headers = { Authorization: `Bearer ${token}` };
  const answer = await fetch(`api/${route}`, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  if (!answer.ok) throw new Error((await answer.json()).error);
  return answer;
}

// It connects again for as long as the page is open. The function that it returns sends.
function keepSocket(hear, reopened) {
  let line, wasLost = false;
  (function open() {
    line = new WebSocket(new URL(`api/socket?token=${token}`, location.href).href.replace(/^http/, "ws"));
    line.onopen = () => { if (wasLost) { notice(""); reopened(); } };
    line.onmessage = (message) => hear(JSON.parse(message.data));
    line.onclose = () => {
      wasLost = true;
      notice("The simulator has ended, or cannot be reached.", 0);
      setTimeout(open, 2000);
    };
  })();
  return (event) => line.readyState === WebSocket.OPEN && line.send(JSON.stringify(event));
}

async function dial(call, view) {
  await call.setLocalDescription();
  const { sdp } = await (await api("offer", { sdp: call.localDescription.sdp, view })).json();
  await call.setRemoteDescription({ type: "answer", sdp });
}

// Shows a view in a box: as video, or as pictures where only the web server's port is open.
function watch(box, view) {
  const video = Object.assign(document.createElement("video"), { muted: true, autoplay: true, playsInline: true });
  const call = new RTCPeerConnection({ iceServers: [] });
  let stopped = false, fallen = false;
  async function fallBack() {
    if (fallen || stopped) return;
    fallen = true;
    call.close();
    const image = Object.assign(new Image(), { alt: "", draggable: false });
    video.replaceWith(image);
    while (!stopped) {
      try {
        const old = image.src;
        image.src = URL.createObjectURL(await (await api(`view.jpg?of=${encodeURIComponent(view)}`)).blob());
        URL.revokeObjectURL(old);
      } catch {
        await pause(1000);
      }
    }
  }
  box.prepend(video);
  call.addTransceiver("video", { direction: "recvonly" }).receiver.jitterBufferTarget = 0;
  call.ontrack = ({ track }) => (video.srcObject = new MediaStream([track]));
  call.onconnectionstatechange = () => call.connectionState === "failed" && fallBack();
  dial(call, view).catch(fallBack);
  setTimeout(() => call.connectionState !== "connected" && fallBack(), CONNECT_MS);
  return () => {
    stopped = true;
    call.close();
    box.querySelectorAll("video, img").forEach((each) => each.remove());
  };
}

// The first press joins the voice loop, and the next leaves it.
function voiceButton(button) {
  let call, microphone;
  const speaker = new Audio();
  button.onclick = async () => {
    button.setAttribute("aria-pressed", !call);
    if (call) {
      call.close();
      microphone?.stop();
      call = microphone = null;
      return;
    }
    const own = (call = new RTCPeerConnection({ iceServers: [] }));
    if (rank !== "viewer") {
      try {
        [microphone] = (await navigator.mediaDevices.getUserMedia({ audio: true })).getAudioTracks();
      } catch {
        notice(isSecureContext ? "There is no microphone, so you only listen." : "A microphone needs https: start the simulator with --tls.");
      }
    }
    if (own !== call) return microphone?.stop();
    own.addTransceiver(microphone ?? "audio", { direction: microphone ? "sendrecv" : "recvonly" });
    own.ontrack = ({ track }) => {
      speaker.srcObject = new MediaStream([track]);
      speaker.play();
    };
    dial(own, null).catch((error) => notice(error.message));
  };
}
