// The settings page. Each module below looks after its own screens.
import "./servers.js";
import "./apps.js";
import { storeSessionKey } from "./api.js";
import { startNavigation } from "./navigation.js";
import { startPolling } from "./poll.js";

storeSessionKey();
startNavigation();
startPolling();
