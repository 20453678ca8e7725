// The settings page. Each module below looks after its own screens.
import "./servers.js";
import "./apps.js";
import "./status.js";
import "./server-log.js";
import "./activity.js";
import "./clients.js";
import "./groups.js";
import "./guards.js";
import "./held-calls.js";
import "./history.js";
import { storeSessionKey } from "./api.js";
import { startNavigation } from "./navigation.js";
import { startPolling } from "./poll.js";

storeSessionKey();
startNavigation();
startPolling();
