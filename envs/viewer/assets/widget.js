// The anywidget module. The viewer runs in a frame, so that its keys and styles never meet the notebook's.

const STOPPED = ["restarting", "autorestarting", "dead"];

function render({ model, el }) {
  const frame = Object.assign(document.createElement("iframe"), { title: "A live Fogline match" });
  frame.setAttribute("sandbox", "allow-scripts");
  // It fits into a low window. Colab puts each output in a frame that grows with it, whose height says nothing.
  const height = window === top ? "clamp(min(440px, 100vh), 100vh - 210px, 680px)" : "680px";
  frame.style.cssText = `width: 100%; height: ${height}; border: 0; border-radius: 8px`;
  const open = () => (frame.srcdoc = model.get("_page"));
  const toPage = (message) => (message.kind === "again" ? open() : frame.contentWindow?.postMessage(message, "*"));

  let gone = false;
  const lose = () => {
    gone = true;
    toPage({ kind: "gone" });
  };
  const toKernel = ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    if (gone) lose();
    else model.send(data);
  };
  // Any front end cuts the widget's line at a restart. JupyterLab also tells of a crash or a shutdown.
  const { statusChanged, disposed } = model.widget_manager?.kernel ?? {};
  const onStatus = (_, now) => STOPPED.includes(now) && lose();
  statusChanged?.connect(onStatus);
  disposed?.connect(lose);
  model.on("comm_live_update", lose);
  model.on("msg:custom", toPage);
  window.addEventListener("message", toKernel);
  open();
  el.append(frame);
  return () => {
    statusChanged?.disconnect(onStatus);
    disposed?.disconnect(lose);
    model.off("comm_live_update", lose);
    model.off("msg:custom", toPage);
    window.removeEventListener("message", toKernel);
  };
}

export default { render };
