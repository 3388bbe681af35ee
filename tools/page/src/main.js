// Where the page starts.

import { unpack } from "./pack.js";
import { replayPage } from "./replay.js";
import { reportPage } from "./report.js";

const holder = /** @type {HTMLElement} */ (document.getElementById("data"));
const unpacked = await unpack(holder.textContent ?? "");
holder.remove();
document.body.append(
  unpacked.data.kind === "replay"
    ? replayPage(unpacked.data, unpacked.pack)
    : reportPage(unpacked.data, unpacked.pack),
);
