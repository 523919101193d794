import { Hub } from "./hub.js";

const hub = new Hub();

addEventListener("connect", (event) => {
  if (event instanceof MessageEvent) for (const port of event.ports) hub.connect(port);
});
