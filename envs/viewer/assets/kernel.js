// The line to the kernel, through the window's parent. It says so when nobody is at the other end.

const PATIENCE = 3000; // milliseconds that an answer may take
const UNANSWERED = ["release", "blur"];

class Kernel {
  gone = false;
  timer = null;

  /** `hear` gets every message, also the one that the kernel has gone. */
  constructor(hear) {
    window.addEventListener("message", ({ source, data }) => {
      if (source !== parent) return;
      clearTimeout(this.timer);
      this.timer = null;
      this.gone ||= data.kind === "gone";
      this.say(this.gone ? "The kernel has restarted or stopped. Run the cell again to play." : "");
      if (data.status?.playing) this.expect(1000 / data.status.pace);
      hear(data);
    });
  }

  tell(kind, details) {
    if (this.gone) return;
    parent.postMessage({ kind, ...details }, "*");
    if (!UNANSWERED.includes(kind)) this.expect(0);
  }

  /** A message is due in so many milliseconds. */
  expect(delay) {
    this.timer ??= setTimeout(() => this.say("The kernel is busy, or out of reach. If it has restarted, run the cell again."), delay + PATIENCE);
  }

  say(text) {
    Object.assign(byId("notice"), { textContent: text, hidden: !text });
  }
}
