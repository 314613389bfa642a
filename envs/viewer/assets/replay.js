// Starts the viewer on the match that the page carries: gzipped JSON in base64.

try {
  const packed = new Blob([bytesOf(byId("match").textContent)]);
  new Player(unpack(await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json())).start();
} catch (error) {
  byId("notice").textContent = `This browser could not show the match: ${error.message}`;
  throw error;
}
