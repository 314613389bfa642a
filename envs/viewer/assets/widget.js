// The anywidget module. The viewer runs in a frame, so that its keys and styles never meet the notebook's.

function render({ model, el }) {
  const frame = Object.assign(document.createElement("iframe"), { title: "A live Fogline match" });
  frame.setAttribute("sandbox", "allow-scripts");
  frame.style.cssText = "width: 100%; height: 680px; border: 0; border-radius: 8px";
  const open = () => (frame.srcdoc = model.get("_page"));
  const toPage = (message) => (message.kind === "again" ? open() : frame.contentWindow?.postMessage(message, "*"));
  const toKernel = (event) => event.source === frame.contentWindow && model.send(event.data);
  model.on("msg:custom", toPage);
  window.addEventListener("message", toKernel);
  open();
  el.append(frame);
  return () => {
    model.off("msg:custom", toPage);
    window.removeEventListener("message", toKernel);
  };
}

export default { render };
