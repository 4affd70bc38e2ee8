// Where the networks run: on this device, or on the server. Either engine has:
//
//   ready()
//   examine(file, signal)   for { diagnosis, heatmap, photo }
//   outline(photo, image)   for a coarse map of the leaf: { data, width, height }, from 0 to 1

import { settings } from "../settings.js";

export const engine = await import(`./${settings.engine}.js`);
