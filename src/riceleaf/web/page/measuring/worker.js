// Measures off the main thread, and apart from the model, so that no diagnosis waits for it.

import { measure } from "./tracing.js";

onmessage = ({ data: { image, map }, ports: [reply] }) => {
  try {
    reply.postMessage(measure(image, map));
  } catch (error) {
    reply.postMessage({ error: String(error) });
  }
};
